"""The last words of a run, below Snakemake's own."""

import shlex
import shutil
import sys
from pathlib import Path

from snakemt.layout import Results
from snakemt.pipeline.project import Project
from snakemt.scoring.stored import read_scores
from snakemt.terminal import ERROR_PREFIX, STOPPED_PREFIX


def success(project: Project) -> str:
    results, config = project.results, project.config
    scores = read_scores(results)
    lines = [f"{r['model']} on {r['test']}: BLEU {r['bleu']}, chrF {r['chrf']}" for r in scores]
    best = max(
        config.models, key=lambda m: sum(float(r["chrf"]) for r in scores if r["model"] == m)
    )
    text = "Where is my new book?" if config.source.lower()[:2] == "en" else "..."
    command = f"echo {shlex.quote(text)} | {_program()} translate "
    return "\n".join(
        [
            "",
            *lines,
            f"Report: {results.report}",
            "Translate a sentence of your own:",
            f"  {command}{shlex.quote(str(results.final(best)))}",
            "",
        ]
    )


def failures(results: Results, since: float) -> str:
    """The causes that this run's jobs logged."""
    causes = []
    for log in sorted((results.root / "logs").rglob("*.log")):
        if log.stat().st_mtime >= since:
            lines = log.read_text(encoding="utf-8", errors="replace").split("\n")
            ends = [line for line in lines if line.startswith((ERROR_PREFIX, STOPPED_PREFIX))]
            causes += [f"\n{line}\n(from {log})\n" for line in ends]
    return "".join(causes)


def _program() -> str:
    own = Path(sys.executable).with_name("snakemt")
    if not own.exists():
        return f"{shlex.quote(sys.executable)} -m snakemt"
    if shutil.which("snakemt") == str(own):
        return "snakemt"
    return shlex.quote(str(own.relative_to(Path.cwd()) if own.is_relative_to(Path.cwd()) else own))
