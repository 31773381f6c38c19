"""The shape of a network, and the named shapes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    encoder_layers: int
    decoder_layers: int
    width: int
    feed_forward: int
    heads: int
    cell: str | None = None  # gru or lstm for a recurrent network, whose are the next two
    bidirectional: bool = True
    attention: str = "general"

    def parameters(self, vocab_size: int) -> int:
        """With one embedding table of the network's own width."""
        if self.cell:
            return self._recurrent_parameters() + vocab_size * self.width
        attention = 4 * self.width**2 + 2 * self.width
        feed_forward = 2 * self.width * self.feed_forward + 2 * self.width
        return (
            self.encoder_layers * (attention + feed_forward)
            + self.decoder_layers * (2 * attention + feed_forward)
            + (vocab_size + 4) * self.width
        )

    def __str__(self) -> str:
        size = f"{self.encoder_layers}+{self.decoder_layers} layers, width {self.width}"
        if not self.cell:
            return f"{size}, feed-forward {self.feed_forward}, {self.heads} heads"
        encoder = "bidirectional" if self.bidirectional else "one-way"
        return f"{self.cell.upper()}, {size}, {encoder} encoder, {self.attention} attention"

    def _recurrent_parameters(self) -> int:
        gates, width = 3 if self.cell == "gru" else 4, self.width
        encoder = gates * width * (width + width // (1 + self.bidirectional) + 1)
        decoder = gates * width * (2 * width + 1)
        attention = {"dot": 0, "general": width**2, "additive": 2 * width**2 + width}
        feeding, bridge_and_output, norms = gates * width**2, 3 * width**2, 4 * width
        layers = self.encoder_layers * encoder + self.decoder_layers * decoder
        return layers + attention[self.attention] + feeding + bridge_and_output + norms


@dataclass(frozen=True)
class Table:
    """One vocabulary's embeddings."""

    size: int
    width: int | None = None  # None for the network's own
    spread: float | None = None  # the root mean square of its pretrained vectors


@dataclass(frozen=True)
class Tables:
    source: Table
    target: Table | None = None  # None where the source's serves both

    @property
    def output(self) -> Table:
        return self.target or self.source

    @property
    def are_plain(self) -> bool:
        """With neither pretrained vectors nor a width of their own."""
        return not any(table.width or table.spread for table in (self.source, self.output))

    def ties_output(self, width: int) -> bool:
        return self.output.width in (None, width) and not self.output.spread

    def parameters(self, shape: Architecture) -> int:
        """Of the whole network."""
        width = shape.width
        total = shape.parameters(0) + self.output.size * width * (not self.ties_output(width))
        for table in filter(None, (self.source, self.target)):
            own = table.width or width
            total += table.size * own + own * width * (own != width)
        return total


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
    "student": Architecture(4, 1, 128, 512, 4),
    "rnn": Architecture(1, 1, 256, 0, 1, cell="lstm"),
}
