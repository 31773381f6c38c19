"""The clean stage and OpusFilter in turn, on distinct Europarl-like pairs."""

import json
import subprocess
import time

from harness import Pipeline, absolute, arguments, fresh, write_europarl_like

from snakemt.files import read_json

# OpusFilter's rules below, and this pipeline's keys for those that it then lacks.
FILTERS = [
    {"LengthFilter": {"unit": "word", "min_length": 1, "max_length": 250}},
    {"LengthRatioFilter": {"unit": "char", "threshold": 3}},
    {"LongWordFilter": {"threshold": 100}},
    {"HtmlTagFilter": {}},
    {"CharacterScoreFilter": {"scripts": ["Latin", "Latin"], "thresholds": [0.1, 0.1]}},
    {"NonZeroNumeralsFilter": {"threshold": 0.5}},
]
OTHER_RULES = [
    "mojibake",
    "copies",
    "wrong_language",
    "url_mismatch",
    "misaligned",
    "near_duplicates",
]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--opusfilter", type=absolute, required=True, help="its program")
    parser.add_argument("--pairs", type=int, default=1_400_000)
    args = parser.parse_args()
    folder = fresh(args.work / "cleaning-speed")
    files = write_europarl_like(args.data, folder, args.pairs)

    steps = [
        ("remove_duplicates", {"inputs": list(files.values()), "outputs": ["1.en", "1.fr"]}),
        ("filter", {"inputs": ["1.en", "1.fr"], "outputs": ["2.en", "2.fr"], "filters": FILTERS}),
    ]
    recipe = {
        "common": {"default_n_jobs": args.cores},
        "steps": [{"type": kind, "parameters": parameters} for kind, parameters in steps],
    }
    (folder / "opus.yaml").write_text(json.dumps(recipe))
    started = time.monotonic()
    subprocess.run([args.opusfilter, "opus.yaml"], cwd=folder, capture_output=True, check=True)
    peer = time.monotonic() - started
    print(f"OpusFilter: {peer:.1f} s, {args.pairs / peer:,.0f} pairs/s", flush=True)

    same = {f"drop_{rule}": False for rule in OTHER_RULES} | {
        "min_letter_share": 0,
        "max_repeats": 0,
    }
    for label, rules in ("the same rules", same), ("every default", {}):
        config = {
            "source": "en",
            "target": "fr",
            "corpora": {"c": {"files": files}},
            "clean": rules,
        }
        pipeline = Pipeline(fresh(folder / "ours"), config, args.cores).run("clean")
        kept = read_json(pipeline.results.stats("c"))["kept"] / args.pairs
        print(
            f"snakemt, {label}: {pipeline.seconds:.1f} s, {args.pairs / pipeline.seconds:,.0f} "
            f"pairs/s, {peer / pipeline.seconds:.1f}x; keeps {kept:.1%}"
        )


if __name__ == "__main__":
    main()
