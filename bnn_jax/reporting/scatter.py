"""The points and ticks of the report's scatter plots. They are SVG, so names stay text."""

import collections
import html
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

MOST_POINTS = 1500
N_COLOURS = 10  # report.css has these, and then grey
_N_RANGES, _MOST_STEPS = 5, 5
_ORIGIN, _SIZE = np.array([55, 280]), np.array([340, -275])  # of the frame in scatter.html


class Scatter(NamedTuple):
    circles: str  # SVG, with its titles escaped
    ticks: list[list[tuple[float, str]]]  # for each axis, coordinates and their labels


def scatter(xy: np.ndarray, colours: Sequence[str], titles: Sequence[str]) -> Scatter:
    """Of the rows that `shown_rows` picks."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    margin = 0.05 * np.where(high > low, high - low, 1)
    low, span = low - margin, high - low + 2 * margin
    ticks = [
        [
            (round(float(origin + size * (value - start) / width), 1), f"{value:g}")
            for value in round_numbers(start, start + width)
        ]
        for start, width, origin, size in zip(low, span, _ORIGIN, _SIZE, strict=True)
    ]
    places, radius = (_ORIGIN + _SIZE * (xy - low) / span).tolist(), 4 if len(xy) < 200 else 2.3
    # Written here, since a loop in the template takes four times as long.
    circles = [
        f'<circle class="{colour}" cx="{x:.1f}" cy="{y:.1f}" r="{radius}">'
        + (f"<title>{html.escape(title)}</title></circle>" if title else "</circle>")
        for (x, y), colour, title in zip(places, colours, titles, strict=True)
    ]
    return Scatter("\n".join(circles), ticks)


def round_numbers(low: float, high: float) -> list[float]:
    """Two to six evenly spaced ones, from `low` to `high`."""
    if not high > low:  # a huge constant swallows its margin
        return []
    power = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
    step = next(s * power for s in (1, 2, 2.5, 5, 10, 20) if s * power * _MOST_STEPS >= high - low)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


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
