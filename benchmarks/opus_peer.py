"""OpusFilter, and the settings under which the clean stage does the same work."""

import json
from pathlib import Path

from harness import seconds_of

FILTERS = [
    {"LengthFilter": {"unit": "word", "min_length": 1, "max_length": 250}},
    {"LengthRatioFilter": {"unit": "char", "threshold": 3}},
    {"LongWordFilter": {"threshold": 100}},
    {"HtmlTagFilter": {}},
    {"CharacterScoreFilter": {"scripts": ["Latin", "Latin"], "thresholds": [0.1, 0.1]}},
    {"NonZeroNumeralsFilter": {"threshold": 0.5}},
]
_IT_LACKS = [
    "mojibake",
    "copies",
    "wrong_language",
    "url_mismatch",
    "misaligned",
    "near_duplicates",
]
SAME_RULES = {f"drop_{rule}": False for rule in _IT_LACKS} | {
    "min_letter_share": 0,
    "max_repeats": 0,
}


def opusfilter_seconds(program: Path, folder: Path, files: list[str], cores: int) -> float:
    steps = [
        ("remove_duplicates", {"inputs": files, "outputs": ["1.en", "1.fr"]}),
        ("filter", {"inputs": ["1.en", "1.fr"], "outputs": ["2.en", "2.fr"], "filters": FILTERS}),
    ]
    recipe = {
        "common": {"default_n_jobs": cores},
        "steps": [{"type": kind, "parameters": parameters} for kind, parameters in steps],
    }
    (folder / "opus.yaml").write_text(json.dumps(recipe))
    return seconds_of([program, "opus.yaml"], cwd=folder)
