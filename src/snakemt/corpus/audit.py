"""What cleaning did to a corpus: counts, lengths, samples of the rejected, and slips."""

import logging
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from snakemt.corpus.keys import scramble
from snakemt.corpus.noise.rules import FIRST_REJECTION, KEPT, VERDICTS
from snakemt.errors import UserError
from snakemt.terminal import SHOWN

LENGTH_BINS = np.unique(np.geomspace(1, 4096, 37).round())  # in characters
_SAMPLES, _SAMPLE_CHARACTERS = 5, 300
_LARGE_SHARE = 0.1
_SLIP_GAP = 30  # lines; stretches closer than this are one that a chunk's end has cut

log = logging.getLogger(__name__)


class Audit:
    def __init__(self, corpus: str, label: str, first_lines: dict[str, int]) -> None:
        """`label` tells the pair of languages, where the corpus has several."""
        self._name = f"{corpus} ({label})" if label else corpus
        self._corpus, self._first_lines = corpus, first_lines
        self._counts = np.zeros(len(VERDICTS), np.int64)
        self._content, self._characters = xxhash.xxh3_128(), np.zeros(2, np.int64)
        self._lengths = np.zeros((3, len(LENGTH_BINS)), np.int64)
        self._samples: dict[str, list[tuple[int, dict[str, Any]]]] = {}
        self._slips: list[list[int]] = []

    def add(self, table: pa.Table, judged: dict[str, np.ndarray]) -> None:
        verdicts, lengths = judged["verdicts"], judged["lengths"]
        kept, rejected = verdicts == KEPT, verdicts >= FIRST_REJECTION
        self._counts += np.bincount(verdicts, minlength=len(VERDICTS))
        self._content.update(judged["duplicate"][kept].tobytes())
        self._characters += lengths[kept].sum(0) + kept.sum()
        bins = np.searchsorted(LENGTH_BINS[1:], lengths, "right")
        for row, chosen in enumerate([bins[kept, 0], bins[kept, 1], bins[rejected, 0]]):
            self._lengths[row] += np.bincount(chosen, minlength=len(LENGTH_BINS))
        ranks = scramble(table["line"].to_numpy())
        for verdict in np.unique(verdicts[rejected]):
            rows = np.flatnonzero(verdicts == verdict)
            rows = rows[np.argsort(ranks[rows])[:_SAMPLES]].tolist()
            found = [(int(ranks[row]), _shortened(table.slice(row, 1))) for row in rows]
            found += self._samples.get(VERDICTS[verdict], [])
            self._samples[VERDICTS[verdict]] = sorted(found, key=lambda x: x[0])[:_SAMPLES]
        for first, last, shift in judged["slips"].tolist():
            if (
                self._slips
                and self._slips[-1][2] == shift
                and first - self._slips[-1][1] < _SLIP_GAP
            ):
                self._slips[-1][1] = last
            else:
                self._slips.append([first, last, shift])

    def stats(self) -> dict[str, Any]:
        counts = self._counts.tolist()
        return {
            "read": sum(counts),
            "kept": counts[KEPT],
            "held_out": sum(counts[KEPT + 1 : FIRST_REJECTION]),
            "dropped": dict(zip(VERDICTS[FIRST_REJECTION:], counts[FIRST_REJECTION:], strict=True)),
            "characters": self._characters.tolist(),
            "digest": self._content.hexdigest(),
        }

    def details(self) -> dict[str, Any]:
        labels = "kept sources", "kept targets", "rejected sources"
        return {
            "first_lines": self._first_lines,
            "slips": [self._describe_slip(*slip) for slip in self._slips],
            "length_bins": LENGTH_BINS.tolist(),
            "lengths": dict(zip(labels, self._lengths.tolist(), strict=True)),
            "samples": {rule: [row for _, row in rows] for rule, rows in self._samples.items()},
        }

    def announce(self) -> None:
        stats = self.stats()
        dropped = sorted(stats["dropped"].items(), key=lambda item: -item[1])
        reasons = ", ".join(f"{count:,} {rule}" for rule, count in dropped if count) or "none"
        slips = [self._describe_slip(*slip) for slip in self._slips]
        if not stats["kept"]:
            raise UserError(
                f"corpora.{self._name}: cleaning left nothing (dropped: {reasons}). "
                f"{slips[0] if slips else 'Check its files, or loosen that rule under `clean`.'}"
            )
        held = f"held out {stats['held_out']:,}; " * bool(stats["held_out"])
        summary = f"kept {stats['kept']:,} of {stats['read']:,} pairs; {held}dropped {reasons}."
        log.info(f"{self._name}: {summary}", extra=SHOWN)
        for rule, count in dropped:
            if count > _LARGE_SHARE * stats["read"] and rule != "model_score":
                log.warning(
                    f"Warning: the rule {rule} drops {count / stats['read']:.0%} of "
                    f"{self._name}. See the report's samples, or clean/{self._corpus}/rejected."
                )
        for slip in slips[:10]:
            log.warning(f"Warning: {self._name}: {slip}")

    def _describe_slip(self, first: int, last: int, shift: int) -> str:
        file = max(
            (f for f, n in self._first_lines.items() if n <= first),
            key=self._first_lines.__getitem__,
        )
        before, lines = self._first_lines[file] - 1, f"{abs(shift)} line{'s' * (abs(shift) > 1)}"
        return (
            f"The two sides slip at about line {first - before} of {file}: up to line "
            f"{last - before}, each translation is {lines} too {'late' if shift > 0 else 'early'}. "
            "These pairs are dropped; mend the files there to keep them."
        )


def total_stats(pairs: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A row counts once for each pair of languages."""
    each = list(pairs.values())
    totals = {key: sum(stats[key] for stats in each) for key in ("read", "kept", "held_out")}
    dropped = {rule: sum(stats["dropped"][rule] for stats in each) for rule in each[0]["dropped"]}
    return totals | {"dropped": dropped, "pairs": pairs}


def _shortened(row: pa.Table) -> dict[str, Any]:
    values = row.to_pylist()[0]
    return {key: v[:_SAMPLE_CHARACTERS] if isinstance(v, str) else v for key, v in values.items()}
