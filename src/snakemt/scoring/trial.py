"""One test set in one direction, with every output that is scored on it."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from snakemt.config.jobs import Scoring, SetUse
from snakemt.corpus.characters import sentence_keys
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.files import read_json, read_lines
from snakemt.layout import Results
from snakemt.scoring.comet import comet_scores
from snakemt.scoring.metrics import Scorer
from snakemt.scoring.resampling import Estimate, estimate
from snakemt.shards.mix import trained_on


class Trial:
    def __init__(self, results: Results, settings: Scoring, use: SetUse, names: list[str]) -> None:
        self.results, self.settings, self.use = results, settings, use
        self.wanted = EvaluationSet.load(
            results.evaluation_set("test", use.name, use.direction.label)
        )
        self.scorer = Scorer(
            self.wanted.references, settings.score.tokeniser, settings.score.metrics
        )
        self.entries = [Entry(self, name) for name in names]


@dataclass
class Entry:
    """A model's output, or a system's."""

    trial: Trial
    name: str

    @property
    def is_model(self) -> bool:
        return self.name in self.trial.settings.trained_from

    @cached_property
    def outputs(self) -> list[str]:
        use = self.trial.use
        return read_lines(self.trial.results.translation(self.name, use.name, use.direction.label))

    @cached_property
    def counts(self) -> dict[str, np.ndarray]:
        trial = self.trial
        counts = {name: trial.scorer.counts(name, self.outputs) for name in trial.scorer.metrics}
        if "comet" in trial.settings.score.metrics:
            scores = comet_scores(trial.settings.score, trial.wanted, self.outputs)
            counts["comet"] = np.stack([scores, np.ones(len(scores))], axis=1)
        return counts

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return {name: estimate(c, partial(self._score, name)) for name, c in self.counts.items()}

    @cached_property
    def brevity(self) -> tuple[float, float]:
        """The penalty, and the output's length over the references'."""
        bleu = self.trial.scorer.from_counts("bleu", self.counts["bleu"].sum(0))
        return bleu.bp, bleu.ratio

    @cached_property
    def seen(self) -> np.ndarray:
        """Marks the sources that it, or a model that it comes from, was trained on."""
        results, keys = self.trial.results, sentence_keys(self.trial.wanted.sources)
        found = np.zeros(len(keys), bool)
        for model in self.trial.settings.trained_from.get(self.name, []):
            found |= trained_on(
                results.root / read_json(results.summary(model))["run"] / "mix", keys
            )
        return found

    def on(self, lines: np.ndarray, metric: str) -> float:
        return self._score(metric, self.counts[metric][lines].sum(0))

    def _score(self, metric: str, sums: np.ndarray) -> float:
        if metric == "comet":
            return float(sums[0] / sums[1])
        return float(self.trial.scorer.from_counts(metric, sums).score)
