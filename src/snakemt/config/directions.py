"""Languages, and the directions between them."""

import re
from typing import Any, NamedTuple

SIDES = ("source", "target")


class Direction(NamedTuple):
    """Also stands for a pair of languages, in the order in which its text is stored."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}>{self.target}"

    @classmethod
    def parse(cls, text: Any) -> "Direction":
        parts = re.split(r"\s*(?:-?>|→)\s*", text.strip()) if isinstance(text, str) else []
        if len(parts) != 2:
            raise ValueError(f"{text!r} is no direction; write one such as en>de")
        return cls(*map(language_code, parts))

    @property
    def label(self) -> str:
        """As it stands in file names."""
        return f"{self.source}-{self.target}"

    @property
    def reverse(self) -> "Direction":
        return Direction(self.target, self.source)

    @property
    def sides(self) -> tuple[str, str]:
        """What the two sides are called in the config and in cleaned tables."""
        return SIDES if self.source.lower() == self.target.lower() else self


def language_code(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", value) or value in ("line", "rule", "pair"):
        raise ValueError(f"{value!r} is not a language code; write one such as en, pt-BR or fon")
    return value


def primary_code(tag: str) -> str:
    """The `pt` of `pt-BR`."""
    return tag.replace("_", "-").partition("-")[0].lower()


def listed(directions: Any) -> str:
    return ", ".join(map(str, directions))
