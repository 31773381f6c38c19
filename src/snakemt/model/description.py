"""A model folder's `config.json`: all that translation needs besides weights and vocabulary."""

from dataclasses import asdict, dataclass
from pathlib import Path

from snakemt.config.presets import Architecture
from snakemt.errors import UserError
from snakemt.files import read_json, write_json
from snakemt.vocab.vocabulary import VOCAB_FILE, Vocabulary

FORMAT_VERSION = 1
CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"


@dataclass(frozen=True)
class Description:
    source: str
    target: str
    architecture: Architecture
    vocab_size: int
    vocab_digest: str
    usual_source_tokens: int  # 99% of the training sources were no longer
    longest_source_tokens: int
    length_ratio: float  # target tokens per source token in training

    def save(self, folder: Path) -> None:
        write_json(folder / CONFIG_FILE, {"format_version": FORMAT_VERSION} | asdict(self))

    @classmethod
    def load(cls, folder: Path) -> "Description":
        path = folder / CONFIG_FILE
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
            return cls(**stored | {"architecture": Architecture(**stored["architecture"])})
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(path, error) from None

    def vocabulary(self, folder: Path) -> Vocabulary:
        path = folder / VOCAB_FILE
        try:
            vocabulary = Vocabulary(path)
            matches = vocabulary.digest == self.vocab_digest
        except (OSError, RuntimeError, ValueError) as error:
            raise damaged(path, error) from None
        if not matches:
            raise damaged(path, "not the vocabulary that these weights were trained with")
        return vocabulary


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise UserError(
            f"{path}: has format_version {found}, but this snakemt reads up to {known}. "
            "Upgrade snakemt."
        )


def damaged(path: Path, cause: object) -> UserError:
    cause = str(cause).partition("\n")[0]
    return UserError(f"{path}: cannot be used ({cause}). Copy the whole model folder again.")
