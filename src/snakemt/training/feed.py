"""The next update's batch, made ready while the device still works on this one."""

from snakemt.shards.stream import Stream
from snakemt.training.learner import Learner, Work


class Feed:
    """The stream stands at what has been trained on, so a checkpoint knows nothing of this."""

    def __init__(self, stream: Stream, learner: Learner) -> None:
        self._stream, self._learner = stream, learner
        self._ahead: tuple[dict[str, int], dict[str, int], Work] | None = None

    def take(self, step: int) -> Work:
        if not (self._ahead and self._ahead[0] == self._stream.state_dict()):
            self.look_ahead(step)
        assert self._ahead
        (_, after, work), self._ahead = self._ahead, None
        self._stream.load_state_dict(after)
        return work

    def look_ahead(self, step: int) -> None:
        before = self._stream.state_dict()
        work = self._learner.prepare(self._stream.next_batch(), step)
        self._ahead = before, self._stream.state_dict(), work
        self._stream.load_state_dict(before)
