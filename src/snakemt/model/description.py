"""A model folder's `config.json`: all that translation needs besides weights and vocabulary."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from snakemt.config.directions import Direction, listed
from snakemt.config.presets import Architecture, Table, Tables
from snakemt.errors import UserError
from snakemt.files import read_json, write_json
from snakemt.vocab.vocabulary import VOCAB_FILE, Vocabularies

FORMAT_VERSION = 1
CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"
EXPORT_FILE = "snakemt.json"  # in an export, whose config.json is CTranslate2's
VOCABULARY_KEY = "vocab_digest"  # in the weights' own metadata


@dataclass(frozen=True)
class Description:
    directions: list[Direction]
    architecture: Architecture
    tables: Tables
    vocab_digest: str
    vocab_settings: dict[str, Any]  # as the config gave them, without paths
    tagged: bool  # whether a source starts with its target language's tag
    usual_source_tokens: int  # 99% of the training sources were no longer
    longest_source_tokens: int
    length_ratio: float  # target tokens per source token in training
    reads_numbers: bool = False  # whether many training sources had no letters
    punctuated: bool = False  # whether most of them ended in a punctuation mark
    length_penalty: float = 1.0
    exported: bool = False

    def save(self, folder: Path) -> None:
        stored = asdict(self) | {"directions": list(map(str, self.directions))}
        name = EXPORT_FILE if self.exported else CONFIG_FILE
        write_json(folder / name, {"format_version": FORMAT_VERSION} | stored)

    @classmethod
    def load(cls, folder: Path) -> "Description":
        path = folder / (EXPORT_FILE if (folder / EXPORT_FILE).exists() else CONFIG_FILE)
        if not folder.exists():
            raise UserError(
                f"{folder} does not exist. A model's final/ is there once its training has ended; "
                "earlier versions stay in results/runs/<model>/<run>/final."
            )
        if not path.is_file():
            inner = folder / "final"
            hint = inner if (inner / CONFIG_FILE).is_file() else "results/models/<model>/final"
            raise UserError(
                f"{folder}: not a model folder, as it has no {CONFIG_FILE}. Try {hint}."
            )
        try:
            stored = read_json(path)
            check_version(path, stored.pop("format_version"), FORMAT_VERSION)
            tables = {side: table and Table(**table) for side, table in stored["tables"].items()}
            parts = {
                "directions": list(map(Direction.parse, stored["directions"])),
                "architecture": Architecture(**stored["architecture"]),
                "tables": Tables(**tables),
            }
            return cls(**stored | parts)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise damaged(path, error) from None

    def vocabularies(self, folder: Path) -> Vocabularies:
        try:
            vocabularies = Vocabularies.load(folder)
            matches = vocabularies.digest == self.vocab_digest
        except (OSError, RuntimeError, ValueError) as error:
            raise damaged(folder / VOCAB_FILE, error) from None
        if not matches:
            raise damaged(
                folder / VOCAB_FILE, "not the vocabulary that these weights were trained with"
            )
        return vocabularies

    def check_weights(self, folder: Path) -> None:
        try:
            with safe_open(folder / WEIGHTS_FILE, "numpy") as weights:
                digest = (weights.metadata() or {}).get(VOCABULARY_KEY)
        except (OSError, SafetensorError) as error:
            raise damaged(folder / WEIGHTS_FILE, error) from None
        if digest != self.vocab_digest:
            raise damaged(folder / WEIGHTS_FILE, "these weights belong to another vocabulary")

    def direction(self, to: str | None) -> Direction:
        """One that leads to this language, which may be left out if there is no choice."""
        targets = list(dict.fromkeys(direction.target for direction in self.directions))
        for direction in self.directions:
            if direction.target.lower() == str(to).lower() or (to is None and len(targets) == 1):
                return direction
        problem = "Name the target language" if to is None else f"There is no language {to}"
        raise UserError(
            f"{problem}: this model translates {listed(self.directions)}. "
            f"Give --to (in Python, to=) one of {listed(targets)}."
        )


def export_obstacle(is_recurrent: bool, vocab_settings: dict[str, Any]) -> str | None:
    """Why stock CTranslate2 and SentencePiece could not run such a model."""
    sides = [vocab_settings, *(vocab_settings.get(side) or {} for side in ("source", "target"))]
    if is_recurrent:
        return "CTranslate2 runs no recurrent models"
    if any(side.get("type") == "word" for side in sides):
        return "SentencePiece cannot split text for a vocabulary of words"
    if any(side.get("width") for side in sides):
        return "CTranslate2 cannot project embeddings of their own width"
    return None


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise UserError(
            f"{path}: has format_version {found}, but this snakemt reads up to {known}. "
            "Upgrade snakemt."
        )


def damaged(path: Path, cause: object) -> UserError:
    cause = str(cause).partition("\n")[0]
    return UserError(f"{path}: cannot be used ({cause}). Copy the whole model folder again.")
