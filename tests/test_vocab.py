import io
import random

import pytest
import sentencepiece
from toy import tatoeba

from snakemt.shards.encoding import encoded
from snakemt.vocab.learning import size_for
from snakemt.vocab.stage import learn_vocab
from snakemt.vocab.vocabulary import UNKNOWN, Vocabularies, Vocabulary


def learned(workspace, threads=1):
    workspace.clean()
    learn_vocab(workspace.results, "toy", threads)
    return Vocabularies.load(workspace.results.vocab("toy")).source


def test_any_text_comes_back_unchanged(workspace):
    vocabulary, generator = learned(workspace), random.Random(0)
    texts = ["ﬁ ① ｱ x²", "  two  spaces\tand\u00a0more ", "a▁b ▁", "<unk> </s> <0x41>", "🙂नमस्ते\0"]
    texts += ["".join(chr(generator.randrange(1, 0xD800)) for _ in range(20)) for _ in range(200)]
    for text, ids in zip(texts, vocabulary.encode(texts), strict=True):
        assert UNKNOWN not in ids
        assert vocabulary.decode(ids) == text


@pytest.mark.parametrize(
    ("own", "apart"),
    [
        (None, True),
        ({}, True),
        ({"add_dummy_prefix": False}, False),
        ({"split_by_whitespace": False}, False),
        ({"treat_whitespace_as_suffix": True}, False),
    ],
)
def test_encoding_each_word_once_gives_the_same_ids(workspace, own, apart):
    texts, generator = [target for _, target in tatoeba()[:300]], random.Random(0)
    if own is None:
        vocabulary = learned(workspace)
    else:
        proto = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts), model_writer=proto, vocab_size=300, minloglevel=2, **own
        )
        vocabulary = Vocabulary(proto.getvalue())
    parts = [*"   ae.\t\u00a0\u0301▁ﬁ🙂語\ufde0", "</s>", "ist"]
    texts += ["".join(generator.choices(parts, k=generator.randint(1, 9))) for _ in range(500)]
    assert vocabulary.encodes_words_apart == apart
    assert encoded(vocabulary, texts, 1).lists() == vocabulary.encode(texts)


def test_an_unreachable_size_shrinks_with_a_message(workspace, caplog):
    workspace.config["vocab"] = {"size": 30_000}
    size = len(learned(workspace))
    assert size < 1000
    assert f"shrinks to {size}" in caplog.text


def test_more_characters_than_pieces(workspace):
    generator = random.Random(0)
    texts = ["".join(chr(0x4E00 + generator.randrange(3000)) for _ in range(9)) for _ in range(999)]
    workspace.config["corpora"]["toy"] = workspace.aligned("han", [(t, t[::-1]) for t in texts])
    workspace.config["vocab"] = {"size": 300}
    vocabulary = learned(workspace)
    assert len(vocabulary) <= 300
    assert vocabulary.decode(vocabulary.encode(texts)[0]) == texts[0]


def test_the_sample_is_bounded_and_seeded(workspace, caplog):
    workspace.config["vocab"] = {"sample_characters": 10_000}
    assert learned(workspace).pieces == learned(workspace, threads=2).pieces
    sentences = int(caplog.messages[-1].split()[-2])
    assert sentences == pytest.approx(10_000 / 29, rel=0.25)


def test_the_size_follows_the_data():
    sizes = [size_for(10**power, 100) for power in range(3, 12)]
    assert sizes == sorted(sizes) and (sizes[0], sizes[-1]) == (1000, 32_000)
    assert size_for(10**6, 3000) > 6000
