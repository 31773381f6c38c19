"""The shape of a Transformer, and the named shapes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    encoder_layers: int
    decoder_layers: int
    width: int
    feed_forward: int
    heads: int

    def parameters(self, vocab_size: int) -> int:
        attention = 4 * self.width**2 + 2 * self.width
        feed_forward = 2 * self.width * self.feed_forward + 2 * self.width
        return (
            self.encoder_layers * (attention + feed_forward)
            + self.decoder_layers * (2 * attention + feed_forward)
            + (vocab_size + 4) * self.width
        )

    def __str__(self) -> str:
        return (
            f"{self.encoder_layers}+{self.decoder_layers} layers, width {self.width}, "
            f"feed-forward {self.feed_forward}, {self.heads} heads"
        )


@dataclass(frozen=True)
class DropoutRates:
    residual: float = 0.0
    embedding: float = 0.0
    attention: float = 0.0
    feed_forward: float = 0.0


MAX_BEAM = 64
NO_DROPOUT = DropoutRates()
PRESETS = {
    "tiny": Architecture(3, 2, 128, 512, 4),
    "small": Architecture(3, 3, 256, 1024, 4),
    "base": Architecture(6, 6, 512, 2048, 8),
    "big": Architecture(6, 6, 1024, 4096, 16),
}
