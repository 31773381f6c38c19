"""Making a model's mix: leaving out what it must not see, and counting the rest."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from snakemt.config.directions import SIDES
from snakemt.config.jobs import Bitext, Part
from snakemt.config.model_keys import Model
from snakemt.corpus.keys import SeenKeys, pair_keys
from snakemt.errors import UserError
from snakemt.files import read_json, written_aside
from snakemt.shards.mix import LEFT_OUT_FILE, SOURCES_FILE, Mix, MixedPart, rows_file
from snakemt.shards.shares import part_shares
from snakemt.shards.store import INDEX_FILE, shards_in, too_long
from snakemt.vocab.vocabulary import Vocabularies

_MOST_TOKENS = 2048 + 2  # shard.max_tokens, and two tags


@dataclass
class _Usable:
    shard_pairs: list[int] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    lengths: np.ndarray = field(default_factory=lambda: np.zeros((2, _MOST_TOKENS + 1), np.int64))


def make_mix(
    folder: Path,
    model: Model,
    parts: list[Part],
    shards: dict[Bitext, Path],
    vocabularies: Vocabularies,
    protected: dict[str, np.ndarray],
    key: str,
) -> None:
    """`protected` has the keys of the validation and test sets' sources and references."""
    roles = {part.bitext: part.role for part in parts}
    sizes = {bitext: read_json(path / INDEX_FILE)["pairs"] for bitext, path in shards.items()}
    # A pair in two corpora stays in the real and smaller one, which it matters more to.
    order = sorted(shards, key=lambda bitext: (roles[bitext] != "real", sizes[bitext]))
    seen = {bitext.pair: SeenKeys() for bitext in order}
    with written_aside(folder) as aside:
        aside.mkdir()
        (aside / LEFT_OUT_FILE).write_text("corpus\tline\trule\n")
        usable = {}
        for number, bitext in enumerate(order, 1):
            uses = [part for part in parts if part.bitext == bitext]
            usable[bitext] = _select(aside, shards[bitext], uses, protected, seen[bitext.pair])
            if any(later.pair == bitext.pair for later in order[number:]):
                for shard in shards_in(shards[bitext]):
                    seen[bitext.pair].add(_pair_keys(shard.rows()))

        mixed, lengths = [], np.zeros((2, _MOST_TOKENS + 1), np.int64)
        for part in parts:
            found, tags = (
                usable[part.bitext],
                vocabularies.tags(part.direction.target, part.role == "back"),
            )
            source, target = found.lengths[::-1] if part.reversed else found.lengths
            lengths += np.roll(source, len(tags)), target
            read, written = (int(side @ np.arange(len(side))) for side in (source, target))
            mixed.append(
                MixedPart(part, tags, 0, found.shard_pairs, read, written, dict(found.left_out))
            )
        _refuse_empty(mixed, model, key)
        shares, pairs = part_shares(mixed, model)
        by_size = bool(
            np.allclose(shares, [part.pairs / pairs for part in mixed], rtol=1e-9, atol=0)
        )
        longest_source, longest_target = (int(np.flatnonzero(side)[-1]) for side in lengths)
        usual = int(np.searchsorted(lengths[0].cumsum(), 0.99 * lengths[0].sum()))
        mixed = [replace(part, share=share) for part, share in zip(mixed, shares, strict=True)]
        Mix(folder, mixed, pairs, by_size, longest_source, longest_target, usual).save(aside)


def _select(
    folder: Path, shards: Path, uses: list[Part], protected: dict[str, np.ndarray], seen: SeenKeys
) -> _Usable:
    """Store the rows of one bitext that may be trained on, and list the others."""
    usable, bitext = _Usable(), uses[0].bitext
    max_tokens = read_json(shards / INDEX_FILE)["max_tokens"]
    # Monolingual text may hold a set's references, and a model's output would be their source.
    kinds = ["sources", "references"] if uses[0].role in ("back", "forward") else ["sources"]
    for shard in shards_in(shards):
        rows = np.array(shard.rows())
        rules: dict[str, Any] = {}
        for kind in "valid", "test":
            keys = np.concatenate([protected[f"{kind} {which}"] for which in kinds])
            rules[f"in_{kind}_set"] = np.isin([rows[f"{s}_key"] for s in SIDES], keys).any(0)
        rules["too_many_tokens"] = too_long(rows, max_tokens)
        rules["in_another_corpus"] = seen.contains(_pair_keys(rows))
        used = _leave_out(folder, bitext.corpus, rows, rules, usable.left_out)
        np.save(rows_file(folder, bitext, shard.number), used.astype(np.uint32))
        usable.shard_pairs.append(len(used))
        for counts, side in zip(usable.lengths, SIDES, strict=True):
            counts += np.bincount(rows[f"{side}_length"][used], minlength=len(counts))
        with (folder / SOURCES_FILE).open("ab") as file:
            for part in uses:
                file.write(rows[f"{SIDES[part.reversed]}_key"][used].tobytes())
    return usable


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


def _refuse_empty(parts: list[MixedPart], model: Model, key: str) -> None:
    """A corpus may be left with nothing only if it has no weight and others serve its direction."""
    own = [mixed for mixed in parts if mixed.part.role != "replay"]
    for mixed in own:
        corpus, direction = mixed.part.corpus, mixed.part.direction
        served = any(other.pairs for other in own if other.part.direction == direction)
        if not mixed.pairs and ((model.corpora or {})[corpus] or not served):
            reasons = ", ".join(f"{n:,} {rule}" for rule, n in mixed.left_out.items() if n)
            raise UserError(
                f"{key}: nothing of corpus {corpus} is left to train on (left out: {reasons}). "
                "Use validation and test sentences that are not the training sentences, name "
                "each text once, or raise shard.max_tokens."
            )
