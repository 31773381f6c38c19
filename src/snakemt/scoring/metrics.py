"""BLEU and chrF, from sacreBLEU."""

import regex
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

_HAN = regex.compile(r"\p{Han}")
_OTHER_UNSPACED = regex.compile(
    r"[\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)


class Scorer:
    """Scores any number of outputs against one set of references."""

    def __init__(self, references: list[list[str]]) -> None:
        # `force` only silences a warning about text that is already tokenised.
        self._bleu = BLEU(tokenize=bleu_tokeniser(references[0]), references=references, force=True)
        self._chrf = CHRF(references=references)

    def score(self, outputs: list[str]) -> dict[str, float]:
        bleu = self._bleu.corpus_score(outputs, None)
        return {
            "bleu": bleu.score,
            "chrf": self._chrf.corpus_score(outputs, None).score,
            "brevity_penalty": bleu.bp,
            "length_ratio": bleu.ratio,
        }

    def signatures(self) -> dict[str, str]:
        return {
            "signature": str(self._bleu.get_signature()),
            "chrf_signature": str(self._chrf.get_signature()),
        }


def bleu_tokeniser(references: list[str]) -> str:
    """Chosen from the text, not its language code: some corpora come with spaces added."""
    text = " ".join(references[:2000])
    han, other = len(_HAN.findall(text)), len(_OTHER_UNSPACED.findall(text))
    if han + other < 0.3 * len(text):
        return "13a"
    if other < 0.1 * han:
        return "zh"
    return "13a" if text.count(" ") > 0.25 * len(text) else "char"
