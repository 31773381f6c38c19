"""Exporting a model, checking it against the original, and writing its card."""

import logging
from importlib.metadata import version
from typing import Any

import jinja2

from snakemt.config.jobs import Exporting, SetUse
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.decoding.translator import Translator
from snakemt.export.converting import convert
from snakemt.files import read_json, read_json_lines, read_lines, written_aside
from snakemt.layout import Results
from snakemt.model.description import Description
from snakemt.scoring.metrics import Scorer
from snakemt.shards.mix import Mix
from snakemt.terminal import SHOWN
from snakemt.training.plan import ROLES, Plan
from snakemt.training.runs import Run

_NOTABLE_LOSS = 0.5  # BLEU
_ENOUGH_LINES = 500  # on fewer, rounding alone moves the score as much

log = logging.getLogger(__name__)


def export_model(results: Results, model: str) -> None:
    settings = Exporting.load(results.settings("export", model))
    summary = read_json(results.summary(model))
    run, description = Run(results.root / summary["run"]), Description.load(results.final(model))
    with written_aside(results.export(model)) as folder:
        convert(results.final(model), folder, settings.quantisation)
        translator = Translator(folder)
        scores = [_compare(results, model, translator, settings, use) for use in settings.tests]
        loader = jinja2.PackageLoader("snakemt.export", ".")
        environment = jinja2.Environment(
            loader=loader,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        card = environment.get_template("card.md").render(
            name=model,
            description=description,
            parameters=description.tables.parameters(description.architecture),
            settings=settings,
            summary=summary,
            recipe=Plan.load(run.plan).recipe,
            epochs=max(row["epoch"] for row in read_json_lines(run.metrics)),
            mix=Mix.load(run.mix),
            roles=ROLES,
            scores=scores,
            version=version("snakemt"),
        )
        (folder / "README.md").write_text(card, encoding="utf-8")


def _compare(
    results: Results, model: str, export: Translator, settings: Exporting, use: SetUse
) -> dict[str, Any]:
    name, direction = use
    wanted = EvaluationSet.load(results.evaluation_set("test", name, direction.label))
    scorer = Scorer(wanted.references, settings.score.tokeniser)
    original = scorer.score(read_lines(results.translation(model, name, direction.label)))
    options = {"beam": settings.beam, "length_penalty": settings.length_penalty}
    exported = scorer.score(export.translate(wanted.sources, to=direction.target, **options))
    change = exported["bleu"] - original["bleu"]
    notable = change < -_NOTABLE_LOSS and len(wanted.sources) >= _ENOUGH_LINES
    advice = " Try export.quantisation: float32." * (notable and settings.quantisation == "int8")
    log.info(
        f"{model} on {name}, {direction}: the export scores BLEU {exported['bleu']:.2f} and the "
        f"original {original['bleu']:.2f}, a difference of {change:+.2f}.{advice}",
        extra=SHOWN,
    )
    return {
        "use": use,
        "original": original,
        "exported": exported,
        "lines": len(wanted.sources),
    } | scorer.signatures()
