"""The memory and time that jobs ask a scheduler for."""

import math
import os
from collections.abc import Iterable

from snakemt.config.formats import compression_of
from snakemt.config.schema import Model
from snakemt.pipeline.project import Project

_COMPRESSION = 4
_DAY = 24 * 60


def memory_mb(project: Project, corpora: Iterable[str]) -> int:
    """Finding duplicates takes up to 24 bytes a pair, and a pair at least 60."""
    return 2000 + math.ceil(0.4 * _text_mb(project, corpora))


def minutes(project: Project, corpora: Iterable[str]) -> int:
    return 30 + math.ceil(_text_mb(project, corpora) / 60)


def training_memory_mb(model: Model) -> int:
    shape = model.named_architecture
    large = shape is None or shape.parameters(32_000) > 100e6
    needed = 0 if shape is None else shape.parameters(32_000) * 40 // 10**6
    return model.train.memory_mb or max(16_000 if large else 8000, needed)


def training_minutes(model: Model) -> int:
    return math.ceil(model.train.minutes * 1.1) + 30 if model.train.minutes else _DAY


def _text_mb(project: Project, corpora: Iterable[str]) -> float:
    paths = [path for corpus in corpora for path in project.config.corpora[corpus].paths()]
    return (
        sum(
            os.path.getsize(p)
            * (_COMPRESSION if compression_of(p) or p.endswith((".zip", ".parquet")) else 1)
            for p in paths
        )
        / 1e6
    )
