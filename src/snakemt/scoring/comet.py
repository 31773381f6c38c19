"""COMET, through its own program: it needs older libraries than this package does."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from snakemt.config.schema import Score
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.errors import UserError
from snakemt.files import read_json, write_lines


def comet_scores(settings: Score, wanted: EvaluationSet, outputs: list[str]) -> np.ndarray:
    """Each line's, from 0 to 100, against the first reference."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "scores.json")
        command = [settings.comet_program, "--model", settings.comet_model, "--gpus", "0"]
        for option, lines in ("s", wanted.sources), ("t", outputs), ("r", wanted.references[0]):
            write_lines(Path(folder, option), [" ".join(line.split()) for line in lines])
            command += [f"-{option}", str(Path(folder, option))]
        command += ["--quiet", "--only_system", "--to_json", str(result)]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
        if done.returncode or not result.exists():
            said = done.stderr.strip().rpartition("\n")[2]
            raise UserError(
                f"score.comet_program: {settings.comet_program} failed ({said}). "
                "Mend it, or remove comet from score.metrics."
            )
        (rows,) = read_json(result).values()
    return np.array([100 * row["COMET"] for row in rows])
