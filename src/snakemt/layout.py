"""Where everything lies under the results folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

HELD_OUT_PREFIX = "held-out-"


@dataclass(frozen=True)
class Results:
    root: Path

    def settings(self, stage: str, name: str = "all") -> Path:
        return self.root / "settings" / stage / f"{name}.json"

    def log(self, rule: str, *names: str) -> Path:
        return self.root.joinpath("logs", rule, *names[:-1], f"{(names or ['all'])[-1]}.log")

    def chunks(self, corpus: str) -> Path:
        return self.root / "chunks" / corpus / "text"

    def chunk(self, corpus: str, chunk: str) -> Path:
        return self.chunks(corpus) / f"{chunk}.arrow"

    def chunk_names(self, corpus: str) -> list[str]:
        return sorted(path.stem for path in self.chunks(corpus).glob("*.arrow"))

    def profile(self, corpus: str) -> Path:
        return self.root / "chunks" / corpus / "profile"

    def verdicts(self, corpus: str, chunk: str) -> Path:
        return self.root / "chunks" / corpus / "verdicts" / f"{chunk}.npz"

    def kept(self, corpus: str) -> Path:
        return self.root / "clean" / corpus / "kept"

    def rejected(self, corpus: str) -> Path:
        return self.root / "clean" / corpus / "rejected"

    def held_out(self, corpus: str) -> Path:
        return self.root / "clean" / corpus / "held_out"

    def stats(self, corpus: str) -> Path:
        return self.root / "clean" / corpus / "stats.json"

    def audit(self, corpus: str) -> Path:
        return self.root / "clean" / corpus / "audit.json"

    def evaluation_set(self, kind: str, name: str) -> Path:
        return self.root / "sets" / kind / name

    @property
    def protected(self) -> Path:
        """The keys of every validation and test source."""
        return self.root / "sets" / "protected.npz"

    def vocab(self, vocab: str) -> Path:
        return self.root / "vocab" / vocab / "vocab.model"

    def shards(self, vocab: str, corpus: str) -> Path:
        return self.root / "shards" / vocab / corpus

    def runs(self, model: str = "") -> Path:
        return self.root / "runs" / model

    def run_pointer(self, model: str, role: Literal["planned", "published"]) -> Path:
        """Names the model's last such run. Unlike `final/`, it outlasts a retraining."""
        return self.runs(model) / role

    @property
    def held_out_test_marker(self) -> Path:
        """Exists once a model has been trained with test pairs held out of the corpora."""
        return self.runs() / ".test-held-out"

    def model(self, model: str) -> Path:
        return self.root / "models" / model

    def plan(self, model: str) -> Path:
        return self.model(model) / "plan.txt"

    def final(self, model: str) -> Path:
        return self.model(model) / "final"

    def metrics(self, model: str) -> Path:
        return self.model(model) / "metrics.jsonl"

    def summary(self, model: str) -> Path:
        return self.model(model) / "summary.json"

    def translation(self, model: str, test: str, source: str, target: str) -> Path:
        return self.root / "translations" / model / f"{test}.{source}-{target}.txt"

    @property
    def scores(self) -> Path:
        return self.root / "scores.tsv"

    @property
    def report(self) -> Path:
        return self.root / "report.html"
