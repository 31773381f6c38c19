"""What is usual in one corpus. The rules judge each pair against it."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

import numpy as np

from snakemt.corpus.noise.alignment import Lexicon
from snakemt.files import read_json, write_json, written_aside

_FACTS = "profile.json"


@dataclass
class Aligner:
    lexicon: Lexicon
    # The lexicon would flatter the pairs it was learned from; these are their unbiased scores.
    sample_keys: np.ndarray
    sample_scores: np.ndarray


@dataclass
class Profile:
    length_ratio: float = 1.0  # target characters per source character
    scripts: list[int] = field(default_factory=lambda: [0, 0])
    # Per side, the identifier's codes that pass, the expected one first; none if it is no help.
    languages: list[list[str]] = field(default_factory=lambda: [[], []])
    adds_numbers: list[bool] = field(default_factory=lambda: [True, True])
    rules_off: list[str] = field(default_factory=list)
    misaligned_below: float = 0.0
    weak_below: float = 0.0  # one in ten true pairs scores less
    unrelated_below: float = 0.0  # nine in ten random pairs score less

    def save(self, folder: Path, aligner: Aligner | None) -> None:
        with written_aside(folder) as aside:
            write_json(aside / _FACTS, asdict(self))
            if aligner:
                arrays = {f.name: getattr(aligner.lexicon, f.name) for f in fields(Lexicon)}
                arrays |= {
                    "sample_keys": aligner.sample_keys,
                    "sample_scores": aligner.sample_scores,
                }
                for name, array in arrays.items():
                    np.save(aside / f"{name}.npy", array)

    @classmethod
    def load(cls, folder: Path) -> tuple["Profile", Aligner | None]:
        arrays = {path.stem: np.load(path) for path in folder.glob("*.npy")}
        profile = cls(**read_json(folder / _FACTS))
        if not arrays:
            return profile, None
        sample = arrays.pop("sample_keys"), arrays.pop("sample_scores")
        return profile, Aligner(Lexicon(**arrays), *sample)
