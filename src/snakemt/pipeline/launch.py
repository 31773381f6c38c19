"""Running the workflow from an installed package."""

import os
import shutil
import sys
from pathlib import Path
from typing import NoReturn

from snakemt.errors import UserError
from snakemt.pipeline.sources import EXAMPLE, LOCAL_CONFIG, bundle, read_settings


def init(folder: Path) -> None:
    """Copy the example, and the description of the keys, without replacing anything."""
    root = bundle()
    copies = {LOCAL_CONFIG: EXAMPLE, Path("config", "README.md"): EXAMPLE.with_name("README.md")}
    for path in (root / "resources").rglob("*"):
        if path.is_file():
            copies[path.relative_to(root)] = path.relative_to(root)
    if folder.is_file() or (folder / LOCAL_CONFIG).exists():
        taken = folder if folder.is_file() else folder / LOCAL_CONFIG
        raise UserError(f"{taken} exists already. Choose another folder.")
    for copy, original in copies.items():
        if not (folder / copy).exists():
            (folder / copy).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(root / original, folder / copy)


def run(arguments: list[str]) -> NoReturn:
    """Become Snakemake, so that signals and the exit status are its own."""
    root = bundle()
    arguments = list(arguments)
    for index, argument in enumerate(arguments[1:], 1):
        if arguments[index - 1] in ("--configfile", "--configfiles"):
            read_settings(Path(argument))  # Snakemake's own errors name neither file nor line
        bundled = root / "profiles" / argument.removeprefix("profiles/")
        if arguments[index - 1] == "--profile" and not Path(argument).exists() and bundled.is_dir():
            arguments[index] = str(bundled)
    # Given first, so that the user's own --cores wins. A profile sets its own limits.
    cores = [] if any(a.startswith(("--profile", "-j", "--jobs")) for a in arguments) else ["-call"]
    command = [sys.executable, "-m", "snakemake", *cores, "-s", str(root / "Snakefile"), *arguments]
    os.execv(sys.executable, command)
