"""The geometry of the report's scatter plots. The page draws them, so names stay text."""

import collections
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

MOST_POINTS = 1500
N_COLOURS = 10  # report.css has these, and then grey
_N_RANGES = 5


class Point(NamedTuple):
    x: float  # from 0 to 1, as is y
    y: float
    colour: str
    title: str


class Scatter(NamedTuple):
    points: list[Point]
    ticks: list[list[tuple[float, str]]]  # for each axis, places and their labels


def scatter(xy: np.ndarray, colours: Sequence[str], titles: Sequence[str]) -> Scatter:
    """Of the rows that `shown_rows` picks."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    margin = 0.05 * np.where(high > low, high - low, 1)
    low, span = low - margin, high - low + 2 * margin
    ticks = [
        [
            (float((value - start) / width), f"{round(value, 12) + 0:g}")
            for value in MaxNLocator(5).tick_values(start, start + width)
            if start <= value <= start + width
        ]
        for start, width in zip(low, span, strict=True)
    ]
    places = ((xy - low) / span).tolist()
    points = [Point(x, y, c, t) for (x, y), c, t in zip(places, colours, titles, strict=True)]
    return Scatter(points, ticks)


def shown_rows(n_rows: int) -> np.ndarray:
    """In a random order, so that no label is always drawn on top."""
    return np.random.default_rng(0).permutation(n_rows)[:MOST_POINTS]


def palette(labels: Sequence[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each label's colour class, and each class's legend. Many numbers are cut into ranges."""
    counts = collections.Counter(label for label in labels if label)
    numbers = {label: _number(label) for label in counts}
    numbers = {label: value for label, value in numbers.items() if np.isfinite(value)}
    if len(numbers) > max(N_COLOURS, len(counts) / 2):
        edges = np.unique(np.quantile(list(numbers.values()), np.linspace(0, 1, _N_RANGES + 1)))
        colours = {name: f"r{np.searchsorted(edges[1:-1], x)}" for name, x in numbers.items()}
        legend = {f"r{n}": f"{a:.4g} to {b:.4g}" for n, (a, b) in enumerate(pairwise(edges))}
    else:
        common = sorted(label for label, _ in counts.most_common(N_COLOURS))
        colours = {label: f"c{place}" for place, label in enumerate(common)}
        legend = {colour: label for label, colour in colours.items()}
    if any(label not in colours for label in labels):
        legend["other"] = "other or empty"
    return colours, legend


def _number(label: str) -> float:
    try:
        return float(label.replace(",", "."))
    except ValueError:
        return np.nan
