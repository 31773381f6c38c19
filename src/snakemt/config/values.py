"""Kinds of value that several config keys share."""

import os
import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from snakemt.config.directions import Direction, language_code
from snakemt.config.formats import expand

Unit = Literal["steps", "epochs", "minutes"]


class Span(NamedTuple):
    """An amount of training."""

    amount: float
    unit: Unit

    def __str__(self) -> str:
        return f"{self.amount:,.10g} {self.unit.removesuffix('s' if self.amount == 1 else '')}"


def as_text(value: Any) -> Any:
    """Undo YAML's reading of `no` as false, and of a name such as 2016 as a number."""
    if value is False:
        return "no"
    return str(value) if isinstance(value, int | float) and value is not True else value


def _name(value: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,59}", value):
        raise ValueError(
            f"{value!r} becomes a file name; use up to 60 letters, digits, '_', '-' and '.'"
        )
    return value


def _encoding(value: str) -> str:
    try:
        "".encode(value)
    except LookupError:
        raise ValueError(f"{value!r} is no encoding; try utf-8, utf-16 or cp1252") from None
    return value


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("expected a number, not yes or no")
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", value):
        return value.replace(",", "")
    return value


def _span(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1:
        value = "{1} {0}".format(*next(iter(value.items())))
    elif isinstance(value, list | tuple):
        value = " ".join(map(str, value))
    match = re.fullmatch(
        r"(\d*\.?\d+(?:e-?\d+)?) *(?:(step|epoch|minute)s?)?", str(value).strip().lower()
    )
    if match:
        amount, unit = float(match[1]), f"{match[2] or 'step'}s"
        if amount > 0 and (unit != "steps" or amount.is_integer()):
            return amount, unit
    raise ValueError(f"{value!r} is no interval; write 500 (steps), '2 epochs' or '10 minutes'")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Text = Annotated[str, BeforeValidator(as_text), Field(min_length=1)]
Paths = Annotated[list[Text], BeforeValidator(_listed), Field(min_length=1), AfterValidator(expand)]
Language = Annotated[Text, AfterValidator(language_code)]
DirectionText = Annotated[str, BeforeValidator(lambda text: str(Direction.parse(text)))]
Name = Annotated[Text, AfterValidator(_name)]
Names = Annotated[list[Name], BeforeValidator(_listed), Field(min_length=1)]
Location = Annotated[Text, AfterValidator(os.path.expanduser)]  # or a model's name
Locations = Annotated[list[Location], BeforeValidator(_listed), Field(min_length=1)]
Encoding = Annotated[Text, AfterValidator(_encoding)]
Whole = Annotated[int, BeforeValidator(_number)]
Count = Annotated[Whole, Field(gt=0)]
Number = Annotated[float, BeforeValidator(_number), Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Share = Annotated[Number, Field(ge=0, lt=1)]
Interval = Annotated[Span, BeforeValidator(_span)]
