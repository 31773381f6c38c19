"""From the user's raw settings to a `Config`, or to one error that lists every mistake."""

import copy
import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from snakemt.config.consistency import inconsistencies
from snakemt.config.schema import Config
from snakemt.config.unknown_keys import explain_unknown
from snakemt.config.values import as_text
from snakemt.errors import UserError

_STAND_INS = {"source": "xx", "target": "yy", "corpora": {"unnamed": {}}}
_EXAMPLES = {
    "source": "source: en",
    "target": "target: de",
    "corpora": "corpora: {mine: {files: {en: train.en, de: train.de}}}",
}


def check_config(raw: Mapping[Any, Any], files: Sequence[Path] = ()) -> Config:
    """`files` are those that `raw` was read from."""
    mistakes = dict(mistake for file in files for mistake in _yaml_traps(file))
    settings, removed = _with_text_keys(raw), set[str]()
    # Keys that fail are taken out, so that the rest can still be checked against each other.
    while True:
        try:
            config = Config.model_validate(settings)
            break
        except ValidationError as failure:
            before = copy.deepcopy(settings)
            for error in _most_telling(failure.errors(), before):
                location = _location(error, before)
                key = ".".join(location)
                if not any(_related(key, other) for other in removed):
                    mistakes[key] = _describe(error, location)
                removed.add(key)
                _remove(settings, location)
    languages_known = not any(
        key in ("source", "target") or ".directions" in key for key in removed
    )
    for key, problem in inconsistencies(config, languages_known):
        if not _follows_from(key, problem, mistakes, removed):
            mistakes[key] = f"{mistakes[key]}; {problem}" if key in mistakes else problem
    refuse(mistakes, ", ".join(map(str, files)) or "the config")
    return config


def refuse(mistakes: dict[str, str], where: str = "the config") -> None:
    """Raises if there are any."""
    if mistakes:
        count = f"{len(mistakes)} mistake{'s' * (len(mistakes) > 1)}"
        lines = [f"  {key}: {problem}" for key, problem in mistakes.items()]
        raise UserError("\n".join([f"{count} in {where}:", *lines]))


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(as_text(key)): _with_text_keys(item) for key, item in value.items()}
    return value


def _location(error: ErrorDetails, settings: Any) -> tuple[str, ...]:
    """The error's path through the user's keys, without pydantic's names for union members."""
    if error["type"] == "missing":
        return tuple(map(str, error["loc"]))
    keys = []
    for part in error["loc"]:
        if isinstance(settings, dict) and part in settings:
            keys.append(str(part))
            settings = settings[part]
    return tuple(keys)


def _most_telling(errors: list[ErrorDetails], settings: Any) -> list[ErrorDetails]:
    """Deepest first: of a union's members, the one that got furthest is the one meant."""
    return sorted(errors, key=lambda error: -len(_location(error, settings)))


def _remove(settings: dict[str, Any], location: tuple[str, ...]) -> None:
    *parents, key = location
    if not parents and key in _STAND_INS:
        settings[key] = copy.deepcopy(_STAND_INS[key])
        return
    for parent in parents:
        settings = settings.get(parent, {})
    settings.pop(key, None)


def _related(key: str, other: str) -> bool:
    return f"{key}.".startswith(f"{other}.") or f"{other}.".startswith(f"{key}.")


def _follows_from(key: str, problem: str, mistakes: dict[str, str], removed: set[str]) -> bool:
    """Whether a contradiction may only be there because a faulty key was taken out."""
    if "contradict" in problem:
        return False
    for start, section in ("no corpus", "corpora"), ("no model", "models"), ("no set", "valid"):
        if problem.startswith(start):
            return any(other.count(".") < 2 and _related(section, other) for other in removed)
    return any(_related(key, other) for other in removed)


def _describe(error: ErrorDetails, location: tuple[str, ...]) -> str:
    kind, value = error["type"], error["input"]
    if kind == "extra_forbidden":
        return explain_unknown(location)
    if kind == "missing":
        return f"missing; add, for example, {_EXAMPLES[location[0]]}"
    if kind == "value_error":
        return str(error["ctx"]["error"])
    if kind in ("model_type", "dict_type"):
        example = "{file: pairs.tsv}" if location[0] in ("corpora", "valid", "test") else ""
        example = f", such as {example}" if example and len(location) == 2 else ""
        return f"expected keys with values{example}, not {value!r}"
    if kind in ("too_short", "string_too_short"):
        return "is empty; fill it in"
    message = f"{error['msg'].replace('Input should', 'should')}, not {value!r}"
    if kind == "literal_error":
        choices = re.findall(r"'(\w+)'", error["msg"])
        for near in difflib.get_close_matches(str(value).lower(), choices, 1):
            message += f". Did you mean {near}?"
    return message


def _yaml_traps(file: Path) -> Iterator[tuple[str, str]]:
    """Without a word, YAML keeps the last of two equal keys, and reads 1:30 as 90."""

    def walk(node: yaml.Node | None, prefix: str) -> Iterator[tuple[str, str]]:
        lines: dict[str, int] = {}
        for key, value in node.value if isinstance(node, yaml.MappingNode) else []:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                yield prefix + name, f"given twice, on lines {lines[name]} and {line}; keep one"
            if value.tag.endswith((":int", ":float")) and ":" in value.value:
                yield prefix + name, f"{value.value} is ambiguous; write one number, such as 1.5"
            lines[name] = line
            yield from walk(value, f"{prefix}{name}.")

    if file.suffix != ".json":
        yield from walk(yaml.compose(file.read_bytes(), yaml.SafeLoader), "")
