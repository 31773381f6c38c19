"""Words and punctuation marks, split so that they can be joined again."""

import regex

JOINER = "\ufdd1"  # a noncharacter, on the side of a mark that touches its neighbour
_LETTERS = r"[\p{L}\p{M}\p{N}\u200c\u200d]+"
_TOKEN = regex.compile(rf"({_LETTERS}(?:['’-]{_LETTERS})*|[\ufde0-\ufdef])|[^\s\p{{Cc}}\ufdd1]")
_JOINED = regex.compile(f" ?{JOINER}+ ?")


def split_words(text: str) -> list[str]:
    """Words carry no joiner, so that they match the words of pretrained vectors."""
    tokens: list[str] = []
    end, after_word = -1, False
    for match in _TOKEN.finditer(text):
        token, is_word = match[0], bool(match[1])
        if match.start() == end and not is_word:
            token = JOINER + token
        elif match.start() == end and not after_word:
            tokens[-1] += JOINER
        tokens.append(token)
        end, after_word = match.end(), is_word
    return tokens


def join_words(tokens: list[str]) -> str:
    return _JOINED.sub("", " ".join(filter(None, tokens)))
