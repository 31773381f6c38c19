"""Where everything lies under the results folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

HELD_OUT_PREFIX = "held-out-"


@dataclass(frozen=True)
class Chunks:
    root: Path

    @property
    def folder(self) -> Path:
        return self.root / "text"

    @property
    def profile(self) -> Path:
        return self.root / "profile"

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.arrow"))

    def text(self, chunk: str) -> Path:
        return self.folder / f"{chunk}.arrow"

    def verdicts(self, chunk: str) -> Path:
        return self.root / "verdicts" / f"{chunk}.npz"

    def finished(self, chunk: str) -> Path:
        """A made chunk, with what the model added."""
        return self.root / "finished" / f"{chunk}.arrow"

    def work(self, fingerprint: str) -> Path:
        """Undeclared, so that Snakemake never deletes it."""
        return self.root / "work" / fingerprint


@dataclass(frozen=True)
class Results:
    root: Path

    def settings(self, stage: str, *names: str) -> Path:
        return self.root.joinpath("settings", stage, *names[:-1], f"{(names or ['all'])[-1]}.json")

    def log(self, rule: str, *names: str) -> Path:
        return self.root.joinpath("logs", rule, *names[:-1], f"{(names or ['all'])[-1]}.log")

    def chunks(self, corpus: str, pair: str) -> "Chunks":
        """A corpus as it was read, for one pair of languages."""
        return Chunks(self.root / "chunks" / corpus / pair)

    def made(self, corpus: str, pair: str) -> "Chunks":
        """A corpus that a model makes."""
        return Chunks(self.root / "made" / corpus / pair)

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

    def evaluation_set(self, kind: str, name: str, direction: str = "") -> Path:
        return self.root / "sets" / kind / name / direction

    @property
    def protected(self) -> Path:
        """The keys of every validation and test source."""
        return self.root / "sets" / "protected.npz"

    def vocab(self, vocab: str) -> Path:
        return self.root / "vocab" / vocab

    def shards(self, vocab: str, corpus: str, pair: str) -> Path:
        return self.root / "shards" / vocab / corpus / pair

    def runs(self, model: str = "") -> Path:
        return self.root / "runs" / model

    def run_pointer(self, model: str, role: Literal["planned", "published"]) -> Path:
        """Names the model's last such run. Unlike `final/`, it outlasts a retraining."""
        return self.runs(model) / role

    @property
    def held_out_test_marker(self) -> Path:
        """Lists the corpora that a model has been trained on with test pairs held out."""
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

    def translation(self, model: str, test: str, direction: str) -> Path:
        return self.root / "translations" / model / f"{test}.{direction}.txt"

    def decoded(self, model: str, test: str, direction: str, part: str = "") -> Path:
        """One job's share of a translation, with what is known of each line."""
        return self.root / "decoded" / model / test / direction / (part and f"{part}.jsonl")

    def export(self, model: str) -> Path:
        return self.root / "export" / model

    @property
    def comparison(self) -> Path:
        """What the report shows beyond `scores.tsv`."""
        return self.root / "comparison.json"

    @property
    def findings(self) -> Path:
        return self.root / "findings.json"

    @property
    def scores(self) -> Path:
        return self.root / "scores.tsv"

    @property
    def report(self) -> Path:
        return self.root / "report.html"
