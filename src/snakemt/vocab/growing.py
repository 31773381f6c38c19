"""Appending pieces to a trained model's vocabulary, for text that it spells badly."""

import heapq
from collections import Counter, defaultdict
from itertools import chain, pairwise

import regex

from snakemt.vocab import protos
from snakemt.vocab.learning import MOST_WORDS, alphabet, new_words, size_for
from snakemt.vocab.sampling import Sample
from snakemt.vocab.vocabulary import SPACE, UNKNOWN, Vocabulary

_FEWEST_USES = 8  # a rarer piece would hardly be trained
_WORD = regex.compile(r" ?[\p{L}\p{M}]{1,60}")
_MOST_DISTINCT_WORDS = 200_000
_SHORTER_BY = 0.25  # of a language's tokens; what growth must save to be worth its new rows
_UNKNOWN_SHARE = 0.05

Pair = tuple[str, str]


def grown(old: Vocabulary, sample: Sample) -> Vocabulary:
    """New characters, then merges that go on from where the old ones end."""
    texts, kind = sample.texts, protos.kind_of(old)
    if old.of_words:
        return protos.with_pieces(old, dict.fromkeys(new_words(old, texts, 2)[:MOST_WORDS], 0.0))
    scores = {piece.piece: piece.score for piece in protos.parsed(old).pieces}
    lowest = min(scores.values())
    common = alphabet(texts, fewest=2)[0]
    letters = [c for c in common if c not in old.ids and c.isprintable() and c != SPACE]
    spelled = protos.with_pieces(old, dict.fromkeys(letters, lowest - 1))
    if kind not in ("BPE", "UNIGRAM"):
        return spelled
    scores |= dict.fromkeys(letters, lowest - 1)
    words = Counter(chain.from_iterable(_WORD.findall(f" {text}") for text in texts))
    words = Counter(dict(words.most_common(_MOST_DISTINCT_WORDS)))
    encoded = protos.without_prefix(spelled).encode(list(words))
    spellings = [[spelled.pieces[number] for number in ids[:-1]] for ids in encoded]
    added: dict[str, float] = {}
    room = size_for(sample.characters, len(common))
    for left, right in _merges(spellings, list(words.values()), room):
        if left + right not in scores:
            # BPE merges in the order of the scores; a unigram model compares their sums.
            unigram = min(scores[left] + scores[right] + 2, -1)
            scores[left + right] = lowest - 2 - len(added) if kind == "BPE" else unigram
            added[left + right] = scores[left + right]
    return protos.with_pieces(spelled, added)


def tokens_per_word(vocabulary: Vocabulary, texts: list[str]) -> tuple[float, float]:
    """And the share of the tokens that are unknown."""
    texts = texts[:: len(texts) // 5000 + 1]
    tokens = [number for ids in vocabulary.encode(texts) for number in ids[:-1]]
    words = sum(len(text.split()) for text in texts)
    return len(tokens) / max(words, 1), tokens.count(UNKNOWN) / max(len(tokens), 1)


def pays(before: tuple[float, float], after: tuple[float, float]) -> bool:
    return after[0] < (1 - _SHORTER_BY) * before[0] or before[1] - after[1] > _UNKNOWN_SHARE


def replaced_ids(old: Vocabulary, new: Vocabulary) -> list[list[int]]:
    """For each appended piece, how the old vocabulary spells it; nothing for a tag."""
    pieces = new.pieces[len(old) :]
    spellings = protos.without_prefix(old).encode([piece.replace(SPACE, " ") for piece in pieces])
    return [
        [] if new.tag(piece) else ids[:-1] for piece, ids in zip(pieces, spellings, strict=True)
    ]


def _merges(words: list[list[str]], counts: list[int], most: int) -> list[Pair]:
    """Byte-pair encoding, over words that are already cut into pieces."""
    totals: Counter[Pair] = Counter()
    homes: dict[Pair, set[int]] = defaultdict(set)

    def count(word: int, sign: int) -> list[Pair]:
        pairs = [pair for pair in pairwise(words[word]) if "<" not in pair[0] + pair[1]]  # bytes
        for pair in pairs:
            totals[pair] += sign * counts[word]
            homes[pair].add(word)
        return pairs

    for word in range(len(words)):
        count(word, 1)
    queue = sorted((-total, pair) for pair, total in totals.items())
    merges: list[Pair] = []
    while queue and len(merges) < most and -queue[0][0] >= _FEWEST_USES:
        total, best = heapq.heappop(queue)
        if totals[best] != -total or len("".join(best)) > 16:
            continue
        merges.append(best)
        changed: set[Pair] = set()
        for word in homes.pop(best):
            changed.update(count(word, -1))
            words[word] = _merged(words[word], best)
            changed.update(count(word, 1))
        for pair in changed:
            heapq.heappush(queue, (-totals[pair], pair))
    return merges


def _merged(pieces: list[str], pair: Pair) -> list[str]:
    found: list[str] = []
    for piece in pieces:
        if found and (found[-1], piece) == pair:
            found[-1] += piece
        else:
            found.append(piece)
    return found
