"""A corpus's shards on disk: per shard, an array of token ids for each side and an index."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from snakemt.config.directions import SIDES
from snakemt.files import read_json
from snakemt.shards.sentences import Pairs, Sentences

INDEX_FILE = "index.json"
ROW = np.dtype(
    [("line", "<i8")]
    + [(f"{side}_key", "<u8") for side in SIDES]
    + [(f"{side}_length", "<i4") for side in SIDES]
)


@dataclass(frozen=True)
class Shard:
    """Arrays are mapped per read, so a reader's memory does not grow with the corpus."""

    folder: Path
    number: int

    def path(self, part: str) -> Path:
        return self.folder / f"{self.number:05}.{part}.npy"

    def rows(self) -> np.ndarray:
        return np.load(self.path("rows"), mmap_mode="r")

    def pairs(self, chosen: np.ndarray) -> Pairs:
        rows = self.rows()
        source, target = (
            Sentences(np.load(self.path(side), mmap_mode="r"), rows[f"{side}_length"])[chosen]
            for side in SIDES
        )
        return Pairs(source, target)


def shards_in(folder: Path) -> list[Shard]:
    return [Shard(folder, number) for number in range(read_json(folder / INDEX_FILE)["shards"])]


def too_long(rows: np.ndarray, max_tokens: int) -> np.ndarray:
    return np.maximum(rows["source_length"], rows["target_length"]) > max_tokens
