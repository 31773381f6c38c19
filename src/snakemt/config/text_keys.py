"""The keys that name text, and say how it is cleaned and cut into tokens."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from snakemt.config.presets import MAX_BEAM
from snakemt.config.section import Section
from snakemt.config.values import (
    Count,
    DirectionText,
    Encoding,
    Language,
    Location,
    Locations,
    Name,
    Names,
    Number,
    Paths,
    Share,
    Whole,
    as_text,
)

Beam = Annotated[Count, Field(le=MAX_BEAM)]


class Cleaning(Section):
    max_words: Count | dict[Language, Count] = 250
    max_characters: Count | dict[Language, Count] = 2000
    max_length_ratio: Annotated[Number, Field(gt=1)] = 3.0
    max_word_length: Annotated[Whole, Field(ge=0)] = 100
    min_letter_share: Share = 0.3
    max_repeats: Annotated[Whole, Field(ge=0)] = 4
    drop_markup: bool = True
    drop_mojibake: bool = True
    drop_copies: bool = True
    drop_wrong_script: bool = True
    drop_wrong_language: bool = True
    drop_url_mismatch: bool = True
    drop_number_mismatch: bool = True
    drop_misaligned: bool = True
    drop_duplicates: bool = True
    drop_near_duplicates: bool = True
    strict: bool = False

    def limit(self, key: Literal["max_words", "max_characters"], language: str) -> int:
        value = getattr(self, key)
        default = Cleaning.model_fields[key].default
        return int(value.get(language, default) if isinstance(value, dict) else value)


def _column(value: Any) -> Any:
    if isinstance(value, str) and value.isdecimal():
        value = int(value)
    if type(value) is int:
        if value < 1:
            raise ValueError("columns are counted from 1")
        return value
    return as_text(value)


class ParallelText(Section):
    file: Paths | None = None
    files: dict[Language, Paths] | None = None
    columns: dict[Language, Annotated[int | str, BeforeValidator(_column)]] | None = None
    encoding: Encoding = "utf-8"
    inline_codes: Literal["remove", "placeholders"] = "remove"

    def paths(self) -> list[str]:
        aligned = [path for paths in (self.files or {}).values() for path in paths]
        return [*(self.file or []), *aligned]


class Test(ParallelText):
    systems: dict[Name, Location | dict[DirectionText, Location]] = {}


class Corpus(ParallelText):
    clean: Cleaning = Field(default_factory=Cleaning)
    text: Annotated[dict[Language, Paths], Field(min_length=1)] | None = None
    corpus: Name | None = None
    translated_by: Locations | None = None
    filtered_by: Location | None = None
    keep: Annotated[Number, Field(gt=0, le=1)] | None = None
    beam: Beam = 4
    sample: Annotated[Number, Field(ge=0, le=2)] = 0.5
    chunk_lines: Count = 20_000

    @property
    def makers(self) -> list[str]:
        """The models that make this corpus; none if it is read from files."""
        return [self.filtered_by] if self.filtered_by else self.translated_by or []

    def paths(self) -> list[str]:
        return [*super().paths(), *(path for paths in (self.text or {}).values() for path in paths)]


class VocabSide(Section):
    type: Literal["subword", "word", "character"] = "subword"
    size: Annotated[Whole, Field(ge=300, le=256_000)] | None = None
    min_frequency: Count = 1
    file: Location | None = None
    width: Annotated[Whole, Field(ge=2, le=8192)] | None = None
    vectors: Location | None = None
    freeze: bool = False


class Vocab(VocabSide):
    source: VocabSide | None = None
    target: VocabSide | None = None
    corpora: Names | None = None
    extend: bool | Literal["auto"] = "auto"
    sample_characters: Annotated[Whole, Field(ge=10_000)] = 30_000_000

    @property
    def sides(self) -> dict[str, VocabSide]:
        """Just `joint`, or `source` and `target`, each with what the two have in common."""
        shared = {key: v for key, v in self.written().items() if key in VocabSide.model_fields}
        if self.source is None and self.target is None:
            return {"joint": VocabSide(**shared)}
        own = {"source": self.source or VocabSide(), "target": self.target or VocabSide()}
        return {name: VocabSide(**shared | side.written()) for name, side in own.items()}

    def paths(self) -> list[str]:
        return [path for side in self.sides.values() for path in (side.file, side.vectors) if path]


class Shard(Section):
    max_tokens: Annotated[Whole, Field(ge=4, le=2048)] = 256
