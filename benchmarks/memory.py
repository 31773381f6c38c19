"""Training under a memory limit, and on corpora of one and ten million pairs."""

import gzip
import random
import re
import subprocess
import sys
import time
from pathlib import Path

from harness import Pipeline, arguments, fresh, multi30k

LIMIT_KB = 4_000_000_000 // 1024


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("case", choices=["limit", "scale"])
    args = parser.parse_args()
    if args.case == "limit":
        under_a_limit(args.data, fresh(args.work / "limit"), args.cores)
    else:
        for pairs in 10**6, 10**7:
            at_scale(args.data, fresh(args.work / f"scale-{pairs}"), args.cores, pairs)


def lines(data: Path, name: str) -> list[str]:
    return (
        gzip.decompress((data / "multi30k" / f"{name}.gz").read_bytes()).decode().split("\n")[:-1]
    )


def under_a_limit(data: Path, folder: Path, cores: int) -> None:
    for side in "en", "de":
        valid = lines(data, f"val.{side}")
        long_line = " ".join(" ".join(valid).split()[:5000])
        (folder / f"valid.{side}").write_text("\n".join([*valid[-20:], long_line]), "utf-8")
    train = {"batch_tokens": 25_000, "steps": 2, "validation_beam": 12}
    config = multi30k(data) | {
        "valid": {"long": {"files": {"en": "valid.en", "de": "valid.de"}}},
        "models": {"main": {"preset": "base", "train": train}},
    }
    # A limit on address space is stricter than one on resident memory, and needs no privileges.
    wrapper = ("bash", "-c", f'ulimit -v {LIMIT_KB}; exec "$@"', "-")
    pipeline = Pipeline(folder, config, cores).run("train", wrapper=wrapper)
    trained, (validated,) = pipeline.rows("train")[-1], pipeline.rows("valid")
    print(*re.findall(r"Batch .*", pipeline.results.plan("main").read_text()))
    print(
        f"peak {trained['memory_mb']:,} MB; {trained['seconds']:.0f} s of training, "
        f"{validated['seconds'] - trained['seconds']:.0f} s of validation"
    )


def at_scale(data: Path, folder: Path, cores: int, pairs: int) -> None:
    """Each pair is a caption with a number added, to make it distinct."""
    for side in "en", "de":
        captions, generator = lines(data, f"train.{side}"), random.Random(0)
        with (folder / f"train.{side}").open("w", encoding="utf-8") as file:
            file.writelines(f"{generator.choice(captions)} {n}\n" for n in range(pairs))
    config = multi30k(data) | {
        "corpora": {"large": {"files": {"en": "train.en", "de": "train.de"}}},
        "vocab": {"size": 8000},
        "models": {"main": {"preset": "tiny", "train": {"steps": 100}}},
    }
    pipeline = Pipeline(folder, config, cores).run("plan")
    script = Path(__file__).resolve().parents[1] / "workflow" / "scripts" / "train_model.py"
    command, started = [sys.executable, str(script), "--model=main", "--gpus=0"], time.monotonic()
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as job:
        assert job.stderr
        (first_step,) = [time.monotonic() - started for line in job.stderr if "step 1," in line]
    print(
        f"{pairs:,} pairs: {pipeline.seconds:.0f} s up to the plan; first step after "
        f"{first_step:.1f} s; training's peak {pipeline.rows('train')[-1]['memory_mb']:,} MB",
        flush=True,
    )


if __name__ == "__main__":
    main()
