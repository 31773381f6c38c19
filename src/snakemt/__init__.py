"""Parallel text in, a trained and scored translation model out."""

from typing import TYPE_CHECKING, Any

from snakemt.errors import UserError

if TYPE_CHECKING:
    from snakemt.decoding.translator import Translator

__all__ = ["Translator", "UserError"]


def __getattr__(name: str) -> Any:
    # Imported on demand: most jobs never need torch, which takes a second to load.
    if name == "Translator":
        from snakemt.decoding.translator import Translator

        return Translator
    raise AttributeError(f"module 'snakemt' has no attribute {name!r}")
