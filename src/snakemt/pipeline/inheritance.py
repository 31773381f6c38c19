"""Settings that contradict the model that they build on."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from snakemt.config.presets import PRESETS, Architecture
from snakemt.config.schema import Config
from snakemt.model.description import Description

_CHILDS_OWN = {"extend", "sample_characters"}


def contradictions(config: Config, name: str) -> Iterator[tuple[str, str]]:
    child, key = config.models[name], f"models.{name}"
    root = config.model([name, *config.ancestors(name)][-1])
    vocab = {f"{key}.vocab": child.vocab.written()}
    if root.parent:
        described = Description.load(Path(root.parent))
        if described.exported:
            yield f"{key}.from", f"{root.parent} is an export, which cannot be trained; name final/"
            return
        described.check_weights(Path(root.parent))
        described.vocabularies(Path(root.parent))
        shape, settings = asdict(described.architecture), described.vocab_settings
        also = {"size": described.tables.source.size}
        if all(config.models[model].parent for model in config.trained):
            vocab["vocab"] = config.vocab.written()
    else:
        named, settings, also = root.named_architecture, root.vocab.written(), {}
        shape = asdict(named) if named else root.architecture.written()

    for at, written in vocab.items():
        for setting in written.keys() - _CHILDS_OWN:
            known = settings.get(setting, type(child.vocab).model_fields[setting].default)
            if written[setting] not in (known, also.get(setting, known)):
                yield (
                    f"{at}.{setting}",
                    _clash(written[setting], child.parent, also.get(setting, known)),
                )
    given = child.architecture.written()
    for field in given.keys() & Architecture.__dataclass_fields__:
        if given[field] != shape.get(field):
            yield (
                f"{key}.architecture.{field}",
                _clash(given[field], child.parent, shape.get(field)),
            )
    if (
        child.preset in PRESETS
        and child.preset != root.preset
        or (root.parent and child.preset in PRESETS)
    ):
        own = asdict(child.architecture.applied_to(PRESETS[child.preset]))
        if own != shape:
            known = Architecture(**shape) if shape.keys() == own.keys() else None
            yield f"{key}.preset", _clash(child.preset, child.parent, known)


def _clash(value: Any, parent: str | None, known: Any) -> str:
    has = "leaves this open" if known is None else f"has {known}"
    return f"{value} contradicts its parent {parent}, which {has}. Remove it: a child inherits it"
