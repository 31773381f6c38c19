"""Loss scaling, which keeps fp16 gradients from vanishing."""

_STEPS_TO_DOUBLE = 500


class LossScaler:
    """Does nothing until it is started."""

    def __init__(self) -> None:
        self.scale, self.good_steps, self._on = 1.0, 0, False

    def start(self, scale: float) -> None:
        self.scale, self._on = scale, True

    def observe(self, finite: bool) -> None:
        self.good_steps = self.good_steps + 1 if finite else 0
        if self._on and not self.good_steps % _STEPS_TO_DOUBLE:
            self.scale *= 2 if finite else 0.5

    def restore(self, scale: float, good_steps: int) -> None:
        """A run may go on in another precision."""
        if self._on and scale != 1:
            self.scale, self.good_steps = scale, good_steps
