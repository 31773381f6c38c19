"""The report's plots, as SVG. No text of the user's is drawn in them."""

import io

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from snakemt.training.journal import Row

GREY, BLUE, ORANGE = "#8a97a6", "#1668b8", "#d9711c"


def curve(rows: list[Row], metric: str) -> str:
    """One metric by step, with epochs along the top."""
    axes = _axes("step")
    styles = ("train", "training", GREY, ""), ("valid", "validation", BLUE, "o")
    for event, label, colour, marker in styles:
        if points := [(r["step"], r[metric]) for r in rows if r["event"] == event and metric in r]:
            axes.plot(*zip(*points, strict=True), label=label, color=colour, marker=marker)
    last = rows[-1]
    axes.set_xlim(0, last["step"] * 1.04)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    per_step = last["epoch"] / last["step"]
    epochs = axes.secondary_xaxis("top", (lambda s: s * per_step, lambda e: e / per_step))
    epochs.set_xlabel("epoch")
    return _svg(axes)


def length_plot(bins: list[float], histograms: dict[str, list[int]]) -> str:
    axes = _axes("characters")
    for (label, counts), colour in zip(histograms.items(), (BLUE, GREY, ORANGE), strict=True):
        if sum(counts):
            used = np.flatnonzero(counts)
            shown = slice(max(used[0] - 1, 0), used[-1] + 2)
            shares = np.divide(counts, sum(counts))
            axes.semilogx(bins[shown], shares[shown], label=label, color=colour)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _svg(axes)


def _axes(label: str) -> Axes:
    figure = Figure(figsize=(4, 2.9))
    figure.subplots_adjust(left=0.14, right=0.97, bottom=0.16, top=0.84)
    axes = figure.add_subplot(xlabel=label)
    axes.grid(alpha=0.25)
    return axes


def _svg(axes: Axes) -> str:
    if len(axes.lines) > 1:
        axes.legend(frameon=False, fontsize="small")
    figure, svg = axes.get_figure(root=True), io.StringIO()
    assert figure
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "snakemt"}):
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(svg, format="svg", metadata=no_metadata)
    return "<svg" + svg.getvalue().partition("<svg")[2]
