"""The report's plots, as SVG. No text of the user's is drawn in them."""

import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

from snakemt.training.journal import Row

GREY, BLUE, ORANGE = "#8a97a6", "#1668b8", "#d9711c"
COLOURS = [
    BLUE,
    ORANGE,
    "#2a9256",
    "#c23b4b",
    "#7d55b0",
    "#8a5a44",
    "#d160a8",
    "#4d5966",
    "#a09a12",
    "#129fb0",
]
_MOST_POINTS = 400


def curve(rows: list[Row], metric: str) -> str:
    """One metric by step, with epochs along the top."""
    axes = _axes("step")
    styles = ("train", "training", GREY, ""), ("valid", "validation", BLUE, "o")
    for event, label, colour, marker in styles:
        if points := [(r["step"], r[metric]) for r in rows if r["event"] == event and metric in r]:
            points = points[:: -(len(points) // _MOST_POINTS + 1)]
            axes.plot(
                *zip(*points, strict=True), markersize=4, label=label, color=colour, marker=marker
            )
    last = rows[-1]
    axes.set_xlim(0, last["step"] * 1.04)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    per_step = last["epoch"] / last["step"]
    epochs = axes.secondary_xaxis("top", (lambda s: s * per_step, lambda e: e / per_step))
    epochs.set_xlabel("epoch")
    return _svg(axes)


def overlay(
    series: list[tuple[str, list[Any], list[float]]], label: str, ticks: list[str] | None = None
) -> str:
    """Lines, each with its colour; the page gives their names."""
    axes = _axes(label)
    for colour, across, up in series:
        axes.plot(across, up, color=colour, marker="o", markersize=4)
    if ticks:
        axes.set_xticks(range(len(ticks)), ticks, fontsize="small")
    else:
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(5))
    return _svg(axes, legend=False, top=0.96)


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
    return _svg(axes, top=0.96)


def _axes(label: str) -> Axes:
    figure = Figure(figsize=(4, 2.9))
    figure.subplots_adjust(left=0.14, right=0.97, bottom=0.16)
    axes = figure.add_subplot(xlabel=label)
    axes.grid(alpha=0.25)
    return axes


def _svg(axes: Axes, legend: bool = True, top: float = 0.84) -> str:
    if legend and len(axes.lines) > 1:
        axes.legend(frameon=False, fontsize="small")
    figure, svg = axes.get_figure(root=True), io.StringIO()
    assert figure
    figure.subplots_adjust(top=top)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "snakemt"}):
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(svg, format="svg", metadata=no_metadata)
    return "<svg" + svg.getvalue().partition("<svg")[2]
