"""Which rows of its corpora's shards a model trains on, and how often."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from snakemt.config.directions import Direction
from snakemt.config.jobs import Bitext, Part
from snakemt.files import read_json, write_json

MIX_FILE, LEFT_OUT_FILE, SOURCES_FILE = "mix.json", "left_out.tsv", "sources.u64"


@dataclass(frozen=True)
class MixedPart:
    part: Part
    tags: list[int]  # put before each source
    share: float  # of the pairs drawn
    shard_pairs: list[int]
    source_tokens: int
    target_tokens: int
    left_out: dict[str, int]

    @property
    def pairs(self) -> int:
        return sum(self.shard_pairs)


@dataclass(frozen=True)
class Mix:
    folder: Path
    parts: list[MixedPart]
    pairs: int  # the draws that make an epoch
    by_size: bool  # whether every pair is drawn equally often
    longest_source: int
    longest_target: int
    usual_source: int  # 99% of the sources have at most this many tokens

    def save(self, folder: Path) -> None:
        write_json(folder / MIX_FILE, {k: v for k, v in asdict(self).items() if k != "folder"})

    @classmethod
    def load(cls, folder: Path) -> "Mix":
        stored, parts = read_json(folder / MIX_FILE), []
        for mixed in stored.pop("parts"):
            corpus, pair, direction, role = mixed.pop("part")
            part = Part(corpus, Direction(*pair), Direction(*direction), role)
            parts.append(MixedPart(part, **mixed))
        return cls(folder, parts, **stored)

    @property
    def drawn(self) -> list[MixedPart]:
        return [mixed for mixed in self.parts if mixed.pairs]

    @property
    def longest(self) -> int:
        return max(self.longest_source, self.longest_target)

    @property
    def epoch_tokens(self) -> int:
        """Target tokens in an epoch: exact without weights, else expected."""
        return round(self.pairs * sum(c.share * c.target_tokens / c.pairs for c in self.drawn))

    @property
    def data_tokens(self) -> int:
        """Target tokens of data, however often they are drawn."""
        return sum(mixed.target_tokens for mixed in self.parts)

    def rows(self, bitext: Bitext, shard: int) -> np.ndarray:
        return np.load(rows_file(self.folder, bitext, shard), mmap_mode="r")


def trained_on(folder: Path, source_keys: np.ndarray) -> np.ndarray:
    """Marks the sources that the mix in `folder` holds."""
    found = np.zeros(len(source_keys), bool)
    with (folder / SOURCES_FILE).open("rb") as file:
        while block := file.read(1 << 25):
            found |= np.isin(source_keys, np.frombuffer(block, np.uint64))
    return found


def rows_file(folder: Path, bitext: Bitext, shard: int) -> Path:
    return folder / f"{bitext.corpus}.{bitext.pair.label}.{shard:05}.npy"
