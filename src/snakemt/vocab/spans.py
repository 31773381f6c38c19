"""The stretches of text that a translation must carry over unchanged."""

import re

import regex

from snakemt.vocab.vocabulary import SLOTS

Span = tuple[int, int]

_WIDE = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}"
_IN_URL = rf"(?:[^\s<>\"“”«»()\u3000-\u303f\uff00-\uffef{_WIDE}]|(?<=[/=])[{_WIDE}]+|\([^\s()]*\))"
_URL_END = r"(?<![.,;:!?\]}'’…।،؟])"
_HOST = r"(?:[a-z0-9-]{1,63}\.){1,8}(?:com|org|net|edu|gov|int|io|info)\b"
TAG = (
    r"</?[A-Za-z0-9][\w:.-]{0,60}(?:[\s=][^<>]{0,4000})?/?>|<!--.{0,4000}?-->|<!\[CDATA\[|\]\]>"
    r"|\[/?(?:[biu]|url[^\]]{0,500})\]|\{\\[^{}]{1,200}\}"
    r"|!?\[(?=[^\[\]]{1,200}\]\([^\s()]+\))|\]\([^\s()]+\)"  # the two ends of a Markdown link
)
SYMBOL = r"(?=[\p{So}\p{Extended_Pictographic}\p{Cn}]|[0-9#*]\ufe0f?\u20e3)\X"
_PRINTF = r"[-+#0]{0,3}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:ll?|h|z)?[sdifuxXeEgGcpr@]"
UNNUMBERED = rf"(?<!\d)%{_PRINTF}|\{{(?::[^{{}}]{{0,20}})?\}}"
_BRACES = r"\{[^{}]{0,200}+\}"  # the third level, as in an ICU plural with a name in it
XML_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos);")
_KINDS = [
    r"<(?P<code>code|kbd|samp|var)>[^<>]{1,400}</(?P=code)>|<%.{1,400}?%>|<\?.{1,400}?\?>",
    TAG,
    rf"(?i:(?:https?|ftps?|file)://|mailto:|www\.){_IN_URL}+{_URL_END}",
    r"(?<![A-Za-z0-9_.+%'-])[A-Za-z0-9_][A-Za-z0-9_.+%'-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    rf"(?<![A-Za-z0-9.-]){_HOST}(?:/{_IN_URL}*{_URL_END})?",
    rf"%[A-Z_]{{2,40}}%|%(?:\d\$|[(<]\w{{1,60}}[)>]){_PRINTF}|{UNNUMBERED}|(?<!\d)%\d{{1,2}}\b|%%",
    rf"[$%#]?\{{(?:[^{{}}]{{1,400}}+|\{{(?:[^{{}}]{{1,400}}+|{_BRACES}){{1,9}}+\}}){{1,20}}+\}}",
    r"\$[A-Za-z_]\w*(?:\([^\s()]{1,100}\))?|\$\d\b(?![.,]\d)|\[\[[^\[\]]{1,100}\]\]",
    r"\b__\w{1,60}__\b|(?<!\S):[a-z_]{2,40}\b(?!:)",
    r"(?:\b[A-Z]:|\\)(?:\\[\w.$-]*[\w$])++|(?<![^\s(\"'])(?:~|\.{1,2})?(?:/[\w.-]*\w){2,}+",
    # The five XML entities are ordinary text to a model whose corpus was tokenised with Moses.
    r"`[^`\s][^`]{0,200}`(?!`)|\\[nt]|&(?!(?:amp|lt|gt|quot|apos);)(?:[a-zA-Z]{2,10}|#x?\w{1,6});",
    SYMBOL,
]
_PROTECTED = regex.compile("|".join(_KINDS))
# Many times faster, and finds every line that the full pattern would.
_SUSPECT = re.compile(r"""[^\w .,;:!?'"()’“”„«»–—…。，、।-]|\.[a-z]{2}|[a-z]:/|[wW]\.|__|:[a-z]""")
_ENCLOSING = {"()", "[]", '""', "''", "“”", "„“", "«»", "‘’", "「」", "（）"}
_IS_TAG = regex.compile(TAG)
_SLOT = re.compile(rf"(?<=\S)(?=[{SLOTS}])|(?<=[{SLOTS}])(?=\w)")


def find_spans(text: str) -> list[Span]:
    """With the brackets or quotes around one, and a single mark between two, as in {a}-{b}."""
    found: list[Span] = []
    joinable = None
    for match in _PROTECTED.finditer(text) if _SUSPECT.search(text) else []:
        start, stop = match.span()
        if not _IS_TAG.fullmatch(match[0]):
            if joinable == start - 1 and text[start - 1] in "-–/:.,x×":
                start = found.pop()[0]
            if text[start - 1 : start] + text[stop : stop + 1] in _ENCLOSING:
                start, stop = start - 1, stop + 1
            joinable = stop
        found.append((start, stop))
    return found


def merged(spans: list[Span]) -> list[Span]:
    """Spans that touch become one."""
    found: list[Span] = []
    for start, stop in sorted(spans):
        if found and start <= found[-1][1]:
            found[-1] = found[-1][0], max(stop, found[-1][1])
        else:
            found.append((start, stop))
    return found


def replaced(text: str, spans: list[Span], stand_ins: list[str]) -> str:
    starts, stops = [0, *(stop for _, stop in spans)], [*(start for start, _ in spans), len(text)]
    return "".join(
        text[a:b] + new for a, b, new in zip(starts, stops, [*stand_ins, ""], strict=True)
    )


def spaced(text: str) -> str:
    """Each slot as a word of its own, so that its neighbours are tokenised as usual."""
    return _SLOT.sub(" ", text)


def mask_pair(source: str, target: str, slots: int) -> tuple[str, str]:
    """With slots for the spans that the two sides share, as translation will show them."""
    if not (slots and (spans := merged(find_spans(source)))):
        return source, target
    free, links = merged(find_spans(target)), list[tuple[Span, Span]]()
    for start, stop in spans:
        twin = next((span for span in free if target[slice(*span)] == source[start:stop]), None)
        if twin and len(links) < slots:
            free.remove(twin)
            links.append(((start, stop), twin))

    def masked(text: str, side: int) -> str:
        ordered = sorted((link[side], slot) for link, slot in zip(links, SLOTS, strict=False))
        return spaced(replaced(text, [span for span, _ in ordered], [slot for _, slot in ordered]))

    return masked(source, 0), masked(target, 1)
