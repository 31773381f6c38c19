"""Which config a run uses."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from snakemt.config.check import check_config
from snakemt.config.model_keys import BATCH_KEYS, BUDGET_KEYS
from snakemt.config.schema import Config
from snakemt.errors import UserError

EXAMPLE = Path("config", "config.yaml")
LOCAL_CONFIG = Path("config.yaml")


def bundle() -> Path:
    """The folder with the Snakefile: inside an installed package, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[1]


def find_config(
    given: Mapping[str, Any], files: Sequence[Path], overrides: Mapping[str, Any], root: Path
) -> Config:
    """The files given, else the working directory's config, else the example under `root`.

    `given` is what Snakemake made of `--configfile` and `--config`, and `overrides` the latter.
    """
    local = next((path for path in (LOCAL_CONFIG, EXAMPLE) if path.is_file()), None)
    if not files and ("corpora" not in given or local == LOCAL_CONFIG):
        files = [local or root / EXAMPLE]
        given = read_settings(files[0])
        for corpus in [] if local else given["corpora"].values():
            corpus["file"] = os.path.join(root, corpus["file"])
    if "train" in overrides and isinstance(models := given.get("models"), Mapping):
        # What is asked for on the command line wins, also over a model's own settings.
        trained = [name for name, model in models.items() if "ensemble" not in (model or {})]
        given = _merged(given, {"models": dict.fromkeys(trained, {"train": overrides["train"]})})
    return check_config(_merged(given, overrides), files)


def read_settings(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            settings = yaml.safe_load(stream)
    except yaml.YAMLError as error:
        raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise UserError(f"{file} must hold keys with values, starting with `source: en`.")
    return settings


def _merged(base: Any, overrides: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    for alternatives in BUDGET_KEYS, BATCH_KEYS:
        if overrides.keys() & alternatives:
            base = {key: value for key, value in base.items() if key not in alternatives}
    return {**base, **{key: _merged(base.get(key), value) for key, value in overrides.items()}}
