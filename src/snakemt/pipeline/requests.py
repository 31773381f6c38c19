"""The memory and time that jobs ask a scheduler for."""

import math
import os
from collections.abc import Iterable

from snakemt.config.formats import compression_of
from snakemt.pipeline.project import Project

_COMPRESSION = 4
_MOST_JOBS = 1000


def memory_mb(project: Project, corpora: Iterable[str]) -> int:
    """Finding duplicates takes up to 24 bytes a pair, and a pair at least 60."""
    return 2000 + math.ceil(0.4 * _text_mb(project, corpora))


def minutes(project: Project, corpora: Iterable[str]) -> int:
    return 30 + math.ceil(_text_mb(project, corpora) / 60)


def training_memory_mb(project: Project, name: str) -> int:
    """For the whole job on one node. Each process holds the model, and the mix its pairs' keys."""
    config = project.config
    train = config.model(name).train
    shape = config.model([name, *config.ancestors(name)][-1]).named_architecture
    large = shape is None or shape.parameters(32_000) > 100e6
    needed = 0 if shape is None else shape.parameters(32_000) * 40 // 10**6
    others = (max(train.gpus, train.processes) // train.nodes - 1) * 4000
    usual = max(16_000 if large else 8000, needed, memory_mb(project, project.corpora(name)))
    return train.memory_mb or usual + others


def training_minutes(project: Project, name: str) -> int:
    budget = project.config.model(name).train.minutes
    return math.ceil(budget * 1.1) + 30 if budget else project.config.cluster.max_minutes


def translation_jobs(project: Project, name: str, language: str) -> int:
    config = project.config
    if name in config.translate.files:
        paths = [config.translate.files[name][language]]
    elif test := config.test.get(name):
        paths = (test.files or {}).get(language) or test.paths()
    else:
        paths = []
    jobs = math.ceil(_megabytes(paths) * 1000 / config.translate.job_kilobytes)
    return min(max(jobs, 1), _MOST_JOBS)


def _text_mb(project: Project, corpora: Iterable[str]) -> float:
    found = [project.config.corpora[name] for name in corpora]
    made_from = [corpus.corpus for corpus in found if corpus.corpus]
    own = _megabytes([path for corpus in found for path in corpus.paths()])
    return own + (_text_mb(project, made_from) if made_from else 0)


def _megabytes(paths: list[str]) -> float:
    def size(path: str) -> int:
        packed = compression_of(path) or path.endswith((".zip", ".parquet"))
        return os.path.getsize(path) * (_COMPRESSION if packed else 1)

    return sum(map(size, paths)) / 1e6
