"""The last words of a run, below Snakemake's own."""

import shlex
import shutil
import sys
from pathlib import Path

from snakemt.config.directions import listed
from snakemt.files import read_json
from snakemt.layout import Results
from snakemt.pipeline.project import Project
from snakemt.scoring.stored import read_scores
from snakemt.terminal import last_words

_SHOWN_ALIKE = 3


def success(project: Project, with_report: bool) -> str:
    results, config = project.results, project.config
    scores = read_scores(results)
    directed = len({(row["source"], row["target"]) for row in scores}) > 1
    lines = [""]
    for row in scores:
        where = row["test"] + f", {row['source']}>{row['target']}" * directed
        interval = f"95% interval {row['bleu_low']} to {row['bleu_high']}"
        lines.append(
            f"{row['model']} on {where}: BLEU {row['bleu']} ({interval}), chrF {row['chrf']}"
        )
    lines += [
        f"No model trains on {name}, as none names it under its corpora."
        for name in project.unused_corpora()
    ]
    lines += _findings(read_json(results.findings))
    lines += [f"Report: {results.report}"] * with_report
    lines += [
        f"Translated {file}: {results.translation(model, use.name, use.direction.label)}"
        for (model, use), file in project.to_translate.items()
        if file and with_report
    ]
    if own := [row for row in scores if row["model"] in config.trained]:
        first = [
            row for row in own if all(row[k] == own[0][k] for k in ("test", "source", "target"))
        ]
        best = max(first, key=lambda row: float(row["chrf"]))
        text = "Where is my new book?" if best["source"].lower()[:2] == "en" else "..."
        folder = shlex.quote(str(results.final(best["model"])))
        command = f"echo {shlex.quote(text)} | {_program()} translate {folder}"
        several = len({way.target for way in project.wiring.directions(best["model"])}) > 1
        lines += [
            "Translate a sentence of your own:",
            f"  {command}" + f" --to {best['target']}" * several,
        ]
    return "\n".join([*lines, ""])


def _findings(findings: list[dict[str, str]]) -> list[str]:
    lines = []
    for kind in dict.fromkeys(finding["kind"] for finding in findings):
        alike = [finding for finding in findings if finding["kind"] == kind]
        lines += ["", f"Finding: {alike[0]['title']}."]
        lines += [
            f"  {finding['about']}: {finding['evidence']}" for finding in alike[:_SHOWN_ALIKE]
        ]
        lines += [f"  And {len(alike) - _SHOWN_ALIKE} more, in the report."] * (
            len(alike) > _SHOWN_ALIKE
        )
        lines += [f"  What to do: {alike[0]['remedy']}"]
    return lines + [""] * bool(lines)


def unplanned(project: Project) -> str:
    waiting = [model for model in project.config.trained if model not in project.plannable]
    return f"No plan yet for {listed(waiting)}: other models must first make their data." * bool(
        waiting
    )


def failures(results: Results, since: float) -> str:
    """The causes that this run's jobs logged."""
    causes = []
    for log in sorted((results.root / "logs").rglob("*.log")):
        if log.stat().st_mtime >= since:
            causes += [f"\n{line}\n(from {log})\n" for line in last_words(log)]
    return "".join(causes)


def _program() -> str:
    own = Path(sys.executable).with_name("snakemt")
    if not own.exists():
        return f"{shlex.quote(sys.executable)} -m snakemt"
    if shutil.which("snakemt") == str(own):
        return "snakemt"
    return shlex.quote(str(own.relative_to(Path.cwd()) if own.is_relative_to(Path.cwd()) else own))
