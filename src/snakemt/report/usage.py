"""The time and memory that each stage took, from its jobs' logs."""

import re
from dataclasses import dataclass

from snakemt.files import read_json
from snakemt.layout import Results

STAGES = {
    "clean": ["split_corpus", "profile_corpus", "clean_chunk", "gather_corpus"],
    "make corpora": ["feed_corpus", "make_chunk"],
    "vocab": ["learn_vocab"],
    "shard": ["shard_corpus"],
    "plan": ["plan_model"],
    "train": ["train_model"],
    "translate": ["translate_test"],
    "score": ["score_translations"],
}
_DONE = re.compile(r"^Done in ([\d.]+) s, with at most (\d+) MB", re.MULTILINE)


@dataclass(frozen=True)
class Usage:
    stage: str
    jobs: int
    seconds: float
    memory_mb: int


def stage_usage(results: Results, names: list[str]) -> list[Usage]:
    """Of the jobs for these corpora, vocabularies and models, as each last ran."""
    found = []
    for stage, rules in STAGES.items():
        jobs = []
        for folder in (results.log(rule).parent for rule in rules):
            for log in folder.rglob("*.log"):
                name = log.relative_to(folder).parts[0].removesuffix(".log")
                done = _DONE.search(log.read_text("utf-8", "replace"))
                if done and name in (*names, "all"):
                    seconds, memory_mb = float(done[1]), int(done[2])
                    # A training's last job may have been one of many, or had nothing to do.
                    if stage == "train":
                        summary = read_json(results.summary(name))
                        seconds = max(seconds, summary["seconds"])
                        memory_mb = max(memory_mb, summary["memory_mb"])
                    jobs.append((seconds, memory_mb))
        if jobs:
            found.append(Usage(stage, len(jobs), sum(s for s, _ in jobs), max(m for _, m in jobs)))
    return found
