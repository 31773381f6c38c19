"""`report.html`: one page that needs nothing else."""

from datetime import timedelta
from typing import Any

import jinja2

from snakemt.config.jobs import Reporting
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.corpus.keys import shuffled
from snakemt.files import read_json, read_lines, write_text
from snakemt.layout import Results
from snakemt.report.plots import curve, length_plot
from snakemt.scoring.stored import read_scores
from snakemt.shards.mix import Mix
from snakemt.training.journal import read_rows
from snakemt.training.runs import Run

SAMPLES = 15
SAMPLE_CHARACTERS = 600
_CURVES = {"cross_entropy": "Cross-entropy", "bleu": "Validation BLEU", "chrf": "Validation chrF"}


def write_report(results: Results) -> None:
    settings = Reporting.load(results.settings("report"))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("snakemt.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["count"] = "{:,}".format
    page = environment.get_template("page.html").render(
        settings=settings,
        scores=read_scores(results),
        corpora={corpus: _corpus(results, corpus) for corpus in settings.corpora},
        models={model: _model(results, model) for model in settings.models},
        samples={test: _samples(results, settings, test) for test in settings.test},
    )
    write_text(results.report, page)


def _corpus(results: Results, corpus: str) -> dict[str, Any]:
    audit = read_json(results.audit(corpus))
    plot = length_plot(audit["length_bins"], audit["lengths"])
    return dict(read_json(results.stats(corpus)) | audit, length_plot=plot)


def _model(results: Results, model: str) -> dict[str, Any]:
    summary, rows = read_json(results.summary(model)), read_rows(results.metrics(model))
    run = Run(results.root / summary["run"])
    return summary | {
        "time": timedelta(seconds=round(summary["seconds"])),
        "plan": run.plan_text.read_text(encoding="utf-8"),
        "mix": Mix.load(run.mix).corpora,
        "curves": {title: curve(rows, metric) for metric, title in _CURVES.items()},
    }


def _samples(results: Results, settings: Reporting, test: str) -> list[list[tuple[str, str]]]:
    wanted = EvaluationSet.load(results.evaluation_set("test", test))
    columns = [("Source", wanted.sources), ("Reference", wanted.references[0])] + [
        (model, read_lines(results.translation(model, test, *settings.languages)))
        for model in settings.models
    ]
    return [
        [(label, _shortened(lines[row])) for label, lines in columns]
        for row in sorted(shuffled(len(wanted.sources), 0)[:SAMPLES])
    ]


def _shortened(text: str) -> str:
    return text if len(text) <= SAMPLE_CHARACTERS else text[:SAMPLE_CHARACTERS] + "…"
