"""The processes that train one model together. Alone, each operation does nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed

from snakemt.errors import Interrupted

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes files and messages."""
        return self.rank == 0

    def add_up(self, tensor: Tensor) -> Tensor:
        """In place."""
        if self.size > 1:
            with _reaching_others():
                distributed.all_reduce(tensor)
        return tensor

    def agree(self, seconds: float, stopping: bool) -> tuple[float, bool]:
        """The leader's clock, and whether anyone was asked to stop."""
        if self.size == 1:
            return seconds, stopping
        own = torch.tensor([seconds * self.leads, stopping], dtype=torch.float64)
        seconds, stops = self.add_up(own).tolist()
        return seconds, stops > 0

    def gather(self, value: T) -> list[T]:
        """Everyone's value, the leader's first."""
        values: list[Any] = [value] * self.size
        if self.size > 1:
            with _reaching_others():
                distributed.all_gather_object(values, value)
        return values


ALONE = Team()


@contextmanager
def _reaching_others() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        cause = str(error).partition("\n")[0][-160:]
        raise Interrupted(f"another process of this training has ended ({cause}).") from None
