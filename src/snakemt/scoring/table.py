"""`scores.tsv`: every model on every test set."""

import csv
import logging
from typing import Any

import numpy as np

from snakemt.config.jobs import Scoring
from snakemt.corpus.characters import sentence_keys
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.files import read_json, read_lines, written_aside
from snakemt.layout import Results
from snakemt.scoring.metrics import Scorer
from snakemt.shards.mix import trained_on

log = logging.getLogger(__name__)


def score_translations(results: Results) -> None:
    settings = Scoring.load(results.settings("score"))
    rows: list[dict[str, Any]] = []
    for test in settings.test:
        wanted = EvaluationSet.load(results.evaluation_set("test", test))
        scorer = Scorer(wanted.references)
        for model in settings.models:
            outputs = read_lines(results.translation(model, test, *settings.languages))
            scores = scorer.score(outputs)
            rows.append(
                {"model": model, "test": test, "source": settings.source, "target": settings.target}
                | {name: f"{scores[name]:.2f}" for name in ("bleu", "chrf")}
                | scorer.signatures()
                | {name: f"{scores[name]:.3f}" for name in ("brevity_penalty", "length_ratio")}
                | {"lines": len(outputs)}
                | _without_seen_lines(results, model, test, wanted, outputs)
            )
    with written_aside(results.scores) as path, path.open("w", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def _without_seen_lines(
    results: Results, model: str, test: str, wanted: EvaluationSet, outputs: list[str]
) -> dict[str, Any]:
    """A test set added after training may hold sentences that the model was trained on."""
    mix = results.root / read_json(results.summary(model))["run"] / "mix"
    seen = trained_on(mix, sentence_keys(wanted.sources))
    columns = {"lines_trained_on": int(seen.sum()), "bleu_unseen": "", "chrf_unseen": ""}
    if seen.any():
        log.warning(
            f"{model} was trained on {seen.sum():,} of the {len(seen):,} sources of {test}, which "
            "came later. Trust bleu_unseen and chrf_unseen, or retrain with `--forcerun train`."
        )
        if unseen := np.flatnonzero(~seen).tolist():
            scores = Scorer(wanted.subset(unseen).references).score([outputs[i] for i in unseen])
            columns |= {f"{name}_unseen": f"{scores[name]:.2f}" for name in ("bleu", "chrf")}
    return columns
