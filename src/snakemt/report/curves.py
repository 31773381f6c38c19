"""Training curves, as SVG."""

import io
import re

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from snakemt.training.journal import Row

TRAIN_COLOUR, VALID_COLOUR = "#8a97a6", "#1668b8"


def curve(rows: list[Row], metric: str) -> str:
    """One metric by step, with epochs along the top. No text of the user's is drawn."""
    with matplotlib.rc_context(
        {"svg.fonttype": "none", "svg.hashsalt": "snakemt", "font.size": 11}
    ):
        figure = Figure(figsize=(4.4, 3.1))
        figure.subplots_adjust(left=0.12, right=0.97, bottom=0.16, top=0.84)
        axes = figure.add_subplot(xlabel="step")
        for event, label, colour, marker in (
            ("train", "training", TRAIN_COLOUR, ""),
            ("valid", "validation", VALID_COLOUR, "o"),
        ):
            points = [(r["step"], r[metric]) for r in rows if r["event"] == event and metric in r]
            if points:
                axes.plot(*zip(*points, strict=True), label=label, color=colour, marker=marker)
        last = rows[-1]
        axes.set_xlim(0, last["step"] * 1.04)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.grid(alpha=0.25)
        if len(axes.lines) > 1:
            axes.legend(frameon=False)
        per_step = last["epoch"] / last["step"]
        epochs = axes.secondary_xaxis("top", (lambda s: s * per_step, lambda e: e / per_step))
        epochs.set_xlabel("epoch")
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return re.sub(r"^.*?(?=<svg)", "", svg.getvalue(), count=1, flags=re.DOTALL)
