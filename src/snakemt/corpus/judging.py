"""Applying the rules to one chunk."""

import logging
from pathlib import Path

import numpy as np

from snakemt.config.jobs import CorpusCleaning
from snakemt.corpus.chunks import read_chunk
from snakemt.corpus.keys import pair_keys
from snakemt.corpus.noise.batch import Batch
from snakemt.corpus.noise.profile import Profile
from snakemt.corpus.noise.rules import KEPT, VERDICTS, judge
from snakemt.corpus.noise.slips import find_slips
from snakemt.files import written_aside
from snakemt.layout import Results

log = logging.getLogger(__name__)


Judged = dict[str, np.ndarray]


def clean_chunk(results: Results, corpus: str, pair: str, name: str) -> None:
    settings = CorpusCleaning.load(results.settings("clean", corpus, pair))
    chunks = results.chunks(corpus, pair)
    chunk = Batch(read_chunk(chunks.text(name)), settings, *Profile.load(chunks.profile))
    found = judge_chunk(chunk)
    save_verdicts(chunks.verdicts(name), found)
    log.info("%d of %d pairs pass the rules.", (found["verdicts"] == KEPT).sum(), len(chunk))


def judge_chunk(chunk: Batch) -> Judged:
    """Each pair's verdict, and all else that gathering the chunks needs to know of it."""
    parts = [
        {
            "verdicts": judge(part),
            "alignment": part.alignment,
            "lengths": part.lengths.T.astype(np.int32),
            "source": part.sides[0].keys,
            "duplicate": part.exact_keys,
            "near_duplicate": pair_keys(part.sides[0].keys, part.sides[1].keys),
        }
        for part in chunk.parts()
    ]
    found = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    slips, lines = [], chunk.table["line"].to_numpy()
    for start, stop, shift in find_slips(chunk, found.pop("alignment")):
        stretch = found["verdicts"][start:stop]
        stretch[stretch == KEPT] = VERDICTS.index("misaligned")
        slips.append((lines[start], lines[stop - 1], shift))
    found["slips"] = np.array(slips, np.int64).reshape(-1, 3)
    return found


def save_verdicts(destination: Path, found: Judged) -> None:
    with written_aside(destination) as path, path.open("wb") as file:
        np.savez(file, allow_pickle=False, **found)
