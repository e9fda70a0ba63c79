"""Figures of linear common spaces. Names are drawn as plain text, never as mathematics."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

_MARKERS = "ox+^sv"
_PANELS_PER_ROW = 4


class Curve(NamedTuple):
    y: np.ndarray
    error: np.ndarray  # half the interval's width


def embedding_panels(panels: Mapping[str, Sequence[np.ndarray]], classes: np.ndarray) -> Figure:
    """One panel for each title, with the first two components of each view's embedding.

    Colour is the row's class, and the marker is the view.
    """
    n_columns, n_rows = min(len(panels), _PANELS_PER_ROW), math.ceil(len(panels) / _PANELS_PER_ROW)
    figure = Figure(figsize=(3.4 * n_columns + 1, 3.4 * n_rows), layout="constrained")
    colours = [f"C{code}" for code in np.unique(classes, return_inverse=True)[1]]
    for place, (title, embeddings) in enumerate(panels.items()):
        axes = figure.add_subplot(n_rows, n_columns, place + 1, xticks=[], yticks=[])
        for view, points in enumerate(embeddings):
            marker = _MARKERS[view % len(_MARKERS)]
            x, y = points[:, :2].T
            axes.scatter(x, y, s=9, c=colours, marker=marker, alpha=0.6, linewidths=0.6)
            if place == 0:
                axes.plot([], [], "k" + marker, markersize=4, label=f"view {view}")
        axes.set_title(title, fontsize="medium", parse_math=False)
    if len(next(iter(panels.values()))) > 1:
        figure.legend(loc="outside right upper", title="Colour: class")
    return figure


def curve_panels(
    x: Sequence[float],
    rows: Sequence[Mapping[str, Mapping[str, Curve]]],
    x_label: str,
    y_label: str,
) -> Figure:
    """A grid of panels: each row maps titles to named curves, drawn with their intervals."""
    figure = Figure(figsize=(3.2 * len(rows[0]) + 1.5, 2.6 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(rows[0]), sharex=True, sharey="row", squeeze=False)
    for panels, row in zip(grid, rows, strict=True):
        for axes, (title, curves) in zip(panels, row.items(), strict=True):
            for name, (y, error) in curves.items():
                axes.plot(x, y, ".-", label=name)
                axes.fill_between(x, y - error, y + error, alpha=0.25)
            axes.set_xscale("log")
            axes.set_title(title, fontsize="medium", parse_math=False)
    legend = figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper")
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.supxlabel(x_label, parse_math=False)
    figure.supylabel(y_label, parse_math=False)
    return figure


def bar_chart(shares: Mapping[str, float], x_label: str) -> Figure:
    """One labelled bar for each share between 0 and 1."""
    figure = Figure(figsize=(8, 1 + 0.4 * len(shares)), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1.08))
    axes.bar_label(axes.barh(range(len(shares)), list(shares.values())), fmt="%.3f", padding=3)
    axes.set_yticks(range(len(shares)), list(shares), parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel(x_label, parse_math=False)
    return figure
