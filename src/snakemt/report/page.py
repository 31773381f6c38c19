"""`report.html`: one page that needs nothing else."""

import base64
import hashlib
import platform
from datetime import timedelta
from importlib import metadata, resources
from typing import Any

import jinja2
import yaml

from snakemt.config.directions import Direction
from snakemt.config.jobs import Reporting
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.corpus.keys import shuffled
from snakemt.files import read_json, read_json_lines, read_lines, write_text
from snakemt.layout import Results
from snakemt.report.lineage import lay_out
from snakemt.report.plots import COLOURS, curve, length_plot, overlay
from snakemt.report.usage import stage_usage
from snakemt.scoring.resampling import SIGNIFICANCE
from snakemt.scoring.stored import read_scores
from snakemt.shards.mix import Mix
from snakemt.training.plan import ROLES
from snakemt.training.runs import Run

METRICS = {"bleu": "BLEU", "chrf": "chrF", "chrf++": "chrF++", "ter": "TER", "comet": "COMET"}
MOST_LINES, MOST_CELLS, MOST_CHARACTERS = 3000, 60_000, 2000  # of the table of sentences
_CURVES = {"cross_entropy": "Cross-entropy", "bleu": "Validation BLEU", "chrf": "Validation chrF"}
_PACKAGES = "snakemt", "snakemake", "torch", "sentencepiece", "sacrebleu", "numpy", "pyarrow"


def write_report(results: Results) -> None:
    settings, scores = Reporting.load(results.settings("report")), read_scores(results)
    names = list(dict.fromkeys(row["model"] for row in scores) | dict.fromkeys(settings.models))
    colours = {name: COLOURS[at % len(COLOURS)] for at, name in enumerate(names)}
    lines = min(MOST_LINES, MOST_CELLS // (3 * len(scores)) + 1)
    tests = [
        _test(results, found, scores, colours, lines) for found in read_json(results.comparison)
    ]
    script = (resources.files("snakemt.report") / "sentences.js").read_text("utf-8")
    page = (
        _environment()
        .get_template("page.html")
        .render(
            settings=settings,
            metrics={name: label for name, label in METRICS.items() if name in scores[0]},
            colours=colours,
            tests=tests,
            sentences=[test["sentences"] for test in tests],
            findings=read_json(results.findings),
            corpora=[pair for corpus in settings.corpora for pair in _corpus(results, corpus)],
            models={model: _model(results, model) for model in settings.models},
            overlays=_overlays(results, settings.models, colours),
            lineage=lay_out(settings.lineage) if len(settings.lineage) > 1 else None,
            usage=stage_usage(results, settings.names),
            config=yaml.safe_dump(settings.config, allow_unicode=True, sort_keys=False),
            versions={"Python": platform.python_version()}
            | {p: metadata.version(p) for p in _PACKAGES},
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    write_text(results.report, page)


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("snakemt.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    environment.filters["time"] = lambda s: (
        f"{s:.1f} s" if s < 60 else str(timedelta(seconds=round(s)))
    )
    environment.globals |= {"roles": ROLES, "significance": SIGNIFICANCE}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return environment


def _test(
    results: Results,
    compared: dict[str, Any],
    scores: list[dict[str, str]],
    colours: dict[str, str],
    lines: int,
) -> dict[str, Any]:
    name, direction = compared["test"], Direction(*compared["direction"])
    rows = [
        row for row in scores if (row["test"], row["source"], row["target"]) == (name, *direction)
    ]
    wanted = EvaluationSet.load(results.evaluation_set("test", name, direction.label))
    outputs = [read_lines(results.translation(row["model"], name, direction.label)) for row in rows]
    columns = [wanted.sources, wanted.references[0], *outputs]
    title = f"{name}, {direction.source} to {direction.target}"
    by_length = [
        (colours[m], list(range(len(ys))), ys) for m, ys in compared["chrf_by_length"].items()
    ]
    ticks = [f"{low}–{high}" for low, high in compared["lengths"]]
    paired = {(pair["first"], pair["second"]): pair for pair in compared["paired"]}
    return {
        "title": title,
        "rows": {row["model"]: row for row in sorted(rows, key=lambda row: -float(row["bleu"]))},
        "scale": [
            f(float(row[key]) for row in rows) for f, key in ((min, "bleu_low"), (max, "bleu_high"))
        ],
        "paired": paired,
        "by_length": len(ticks) > 1 and overlay(by_length, "characters of the source", ticks),
        "sentences": {
            "title": title,
            "total": len(wanted.sources),
            "names": ["Source", "Reference", *(row["model"] for row in rows)],
            "lines": [
                [at + 1, *(_shortened(column[at]) for column in columns)]
                for at in sorted(shuffled(len(wanted.sources), 0)[:lines].tolist())
            ],
        },
    }


def _corpus(results: Results, corpus: str) -> list[dict[str, Any]]:
    audits, stats = read_json(results.audit(corpus)), read_json(results.stats(corpus))["pairs"]
    return [
        stats[pair]
        | audit
        | {"name": corpus + f" ({pair})" * (len(audits) > 1)}
        | {"length_plot": length_plot(audit["length_bins"], audit["lengths"])}
        for pair, audit in audits.items()
    ]


def _model(results: Results, model: str) -> dict[str, Any]:
    summary, rows = read_json(results.summary(model)), read_json_lines(results.metrics(model))
    run = Run(results.root / summary["run"])
    return dict(summary) | {
        "plan": run.plan_text.read_text(encoding="utf-8"),
        "mix": Mix.load(run.mix).parts,
        "curves": {title: curve(rows, metric) for metric, title in _CURVES.items()},
    }


def _overlays(results: Results, models: list[str], colours: dict[str, str]) -> dict[str, str]:
    valid = {
        m: [r for r in read_json_lines(results.metrics(m)) if r["event"] == "valid"] for m in models
    }
    return {
        f"Validation chrF by {unit}": overlay(
            [
                (colours[m], [r[unit] for r in rows], [r["chrf"] for r in rows])
                for m, rows in valid.items()
            ],
            unit,
        )
        for unit in ("step", "epoch")
        if len(models) > 1
    }


def _shortened(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
