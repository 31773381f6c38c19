"""Training under a memory limit, and on corpora of one and ten million pairs."""

import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from harness import Pipeline, arguments, fresh, lines_of, multi30k, write_europarl_like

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


def under_a_limit(data: Path, folder: Path, cores: int) -> None:
    for side in "en", "de":
        valid = lines_of(data / "multi30k" / f"val.{side}.gz")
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
    config = {
        "source": "en",
        "target": "fr",
        "corpora": {"large": {"files": write_europarl_like(data, folder, pairs)}},
        "vocab": {"size": 8000},
        "models": {"main": {"preset": "tiny", "train": {"steps": 100, "validation_sentences": 50}}},
    }
    pipeline, started, peak = Pipeline(folder, config, cores), time.monotonic(), 0
    workflow = pipeline.start("shard")
    while workflow.poll() is None:
        with suppress(psutil.Error):
            top = psutil.Process(workflow.pid)
            peak = max(peak, sum(p.memory_info().rss for p in [top, *top.children(recursive=True)]))
        time.sleep(0.2)
    print(
        f"{pairs:,} pairs: clean, vocab and shard in "
        f"{time.monotonic() - started:.0f} s, {peak / 1e6:,.0f} MB"
    )
    pipeline.run("plan")
    script = Path(__file__).resolve().parents[1] / "workflow" / "scripts" / "train_model.py"
    command, started = [sys.executable, str(script), "--model=main", "--gpus=0"], time.monotonic()
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as job:
        assert job.stderr
        (first_step,) = [time.monotonic() - started for line in job.stderr if "step 1," in line]
    print(
        f"  plan {pipeline.seconds:.0f} s; first step after "
        f"{first_step:.1f} s; training's peak {pipeline.rows('train')[-1]['memory_mb']:,} MB",
        flush=True,
    )


if __name__ == "__main__":
    main()
