"""What a vocabulary's folder tells training, besides its pieces."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from snakemt.config.presets import Table
from snakemt.files import read_json, write_json

_FILE = "facts.json"


@dataclass
class VocabFacts:
    """Keyed by `joint`, or by `source` and `target`."""

    tables: dict[str, Table] = field(default_factory=dict)  # none where a parent sets them
    replaced: dict[str, list[list[int]]] = field(default_factory=dict)  # per appended piece
    grown: bool = False
    notes: list[str] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        write_json(folder / _FILE, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "VocabFacts":
        stored = read_json(folder / _FILE)
        return cls(**stored | {"tables": {k: Table(**v) for k, v in stored["tables"].items()}})

    @staticmethod
    def vectors(folder: Path, side: str) -> Path:
        return folder / f"vectors.{side}.npz"
