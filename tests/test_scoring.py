import pytest
import sacrebleu

from snakemt.scoring.metrics import Scorer, bleu_tokeniser


def test_scores_are_sacrebleus():
    outputs = ["Der Hund läuft über die Wiese.", "Eine Katze schläft."]
    references = [
        ["Der Hund rennt über die Wiese.", "Die Katze schläft tief."],
        ["Ein Hund läuft über die Wiese.", "Eine Katze ruht."],
    ]
    scorer = Scorer(references)
    scores = scorer.score(outputs)
    assert scores["bleu"] == sacrebleu.corpus_bleu(outputs, references).score
    assert scores["chrf"] == sacrebleu.corpus_chrf(outputs, references).score
    assert scorer.signatures()["signature"].startswith("nrefs:2|case:mixed|eff:no|tok:13a")


@pytest.mark.parametrize(
    ("text", "tokeniser"),
    [
        ("Das ist ein Haus.", "13a"),
        ("यो घर हो।", "13a"),
        ("这是一所房子。", "zh"),
        ("これは家です。", "ja-mecab"),
        ("이것은 집입니다.", "ko-mecab"),
        ("这是 2022 年的 iPhone 手机。", "zh"),
        ("これ は 家 で す 。", "13a"),
        ("นี่คือบ้าน ของฉัน", "char"),
    ],
)
def test_unspaced_scripts_get_a_tokeniser_that_suits_them(text, tokeniser):
    assert bleu_tokeniser([text]) == tokeniser
