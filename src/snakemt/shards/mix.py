"""Which rows of its corpora's shards a model trains on."""

from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from snakemt.corpus.keys import SeenKeys, pair_keys
from snakemt.errors import UserError
from snakemt.files import read_json, write_json, written_aside
from snakemt.shards.store import INDEX_FILE, SIDES, shards_in, too_long

MIX_FILE, LEFT_OUT_FILE, SOURCES_FILE = "mix.json", "left_out.tsv", "sources.u64"


@dataclass(frozen=True)
class MixedCorpus:
    name: str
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
    corpora: list[MixedCorpus]
    by_size: bool  # whether every pair is drawn equally often
    longest_source: int
    longest_target: int
    usual_source: int  # 99% of the sources have at most this many tokens

    @classmethod
    def load(cls, folder: Path) -> "Mix":
        stored = read_json(folder / MIX_FILE)
        return cls(folder, [MixedCorpus(**corpus) for corpus in stored.pop("corpora")], **stored)

    @property
    def pairs(self) -> int:
        """The draws that make an epoch."""
        return sum(corpus.pairs for corpus in self.corpora)

    @property
    def drawn(self) -> list[MixedCorpus]:
        return [corpus for corpus in self.corpora if corpus.pairs]

    @property
    def epoch_tokens(self) -> int:
        """Target tokens in an epoch: exact without weights, else expected."""
        return round(self.pairs * sum(c.share * c.target_tokens / c.pairs for c in self.drawn))

    def rows(self, corpus: str, shard: int) -> np.ndarray:
        return np.load(_rows_file(self.folder, corpus, shard), mmap_mode="r")


def make_mix(
    folder: Path,
    shards: dict[str, Path],
    weights: dict[str, float | None],
    temperature: float,
    protected: dict[str, np.ndarray],
    key: str,
) -> None:
    """`protected` maps a rule's name to the keys of sources that must not be trained on."""
    indexes = {name: read_json(path / INDEX_FILE) for name, path in shards.items()}
    seen, found = SeenKeys(), {}
    lengths = np.zeros((2, max(index["max_tokens"] for index in indexes.values()) + 1), np.int64)
    with written_aside(folder) as aside:
        aside.mkdir()
        (aside / LEFT_OUT_FILE).write_text("corpus\tline\trule\n")
        # A pair in two corpora stays in the smaller, which it matters more to.
        by_size = sorted(shards, key=lambda name: indexes[name]["pairs"])
        for name in by_size:
            counts: list[int] = []
            left_out: Counter[str] = Counter()
            tokens = dict.fromkeys(SIDES, 0)
            for shard in shards_in(shards[name]):
                rows = np.array(shard.rows())
                rules = {
                    rule: np.isin(rows["source_key"], keys) for rule, keys in protected.items()
                }
                rules["too_many_tokens"] = too_long(rows, indexes[name]["max_tokens"])
                rules["in_another_corpus"] = seen.contains(_pair_keys(rows))
                used = _leave_out(aside, name, rows, rules, left_out)
                np.save(_rows_file(aside, name, shard.number), used.astype(np.uint32))
                counts.append(len(used))
                for number, side in enumerate(SIDES):
                    side_lengths = rows[f"{side}_length"][used]
                    tokens[side] += int(side_lengths.sum())
                    lengths[number] += np.bincount(side_lengths, minlength=lengths.shape[1])
                with (aside / SOURCES_FILE).open("ab") as file:
                    file.write(rows["source_key"][used].tobytes())
            if name != by_size[-1]:
                for shard in shards_in(shards[name]):
                    seen.add(_pair_keys(shard.rows()))
            found[name] = MixedCorpus(
                name, 0, counts, tokens["source"], tokens["target"], dict(left_out)
            )

        shares = _shares(found, weights, temperature, key)
        longest_source, longest_target = (int(np.flatnonzero(side)[-1]) for side in lengths)
        stored = {
            "corpora": [asdict(found[name]) | {"share": shares[name]} for name in shards],
            "by_size": len(shards) == 1 or (temperature == 1 and not any(weights.values())),
            "longest_source": longest_source,
            "longest_target": longest_target,
            "usual_source": int(np.searchsorted(lengths[0].cumsum(), 0.99 * lengths[0].sum())),
        }
        write_json(aside / MIX_FILE, stored)


def trained_on(folder: Path, source_keys: np.ndarray) -> np.ndarray:
    """Marks the sources that the mix in `folder` holds."""
    found = np.zeros(len(source_keys), bool)
    with (folder / SOURCES_FILE).open("rb") as file:
        while block := file.read(1 << 25):
            found |= np.isin(source_keys, np.frombuffer(block, np.uint64))
    return found


def _rows_file(folder: Path, corpus: str, shard: int) -> Path:
    return folder / f"{corpus}.{shard:05}.npy"


def _pair_keys(rows: np.ndarray) -> np.ndarray:
    return pair_keys(rows["source_key"], rows["target_key"])


def _leave_out(
    folder: Path, corpus: str, rows: np.ndarray, rules: dict[str, np.ndarray], counts: Counter[str]
) -> np.ndarray:
    """List and count the rows that the rules mark, and return the others."""
    used = np.ones(len(rows), bool)
    with (folder / LEFT_OUT_FILE).open("a", encoding="utf-8") as file:
        for rule, marked in rules.items():
            lines = np.sort(rows["line"][marked & used])
            file.writelines(f"{corpus}\t{line}\t{rule}\n" for line in lines)
            counts[rule] += len(lines)
            used &= ~marked
    return np.flatnonzero(used)


def _shares(
    corpora: dict[str, MixedCorpus], weights: dict[str, float | None], temperature: float, key: str
) -> dict[str, float]:
    largest = max(corpus.pairs for corpus in corpora.values())
    for name, corpus in corpora.items():
        if not corpus.pairs and (weights[name] or not largest):
            reasons = ", ".join(f"{n:,} {rule}" for rule, n in corpus.left_out.items() if n)
            raise UserError(
                f"{key}: nothing of corpus {name} is left to train on (left out: {reasons}). "
                "Use validation and test sentences that are not the training sentences, name "
                "each text once, or raise shard.max_tokens."
            )
    sizes = {
        name: weights[name] or (corpus.pairs / largest) ** (1 / temperature)
        for name, corpus in corpora.items()
    }
    return {name: size / sum(sizes.values()) for name, size in sizes.items()}
