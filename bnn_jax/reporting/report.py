"""The report: one HTML page with no script, that loads nothing."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jinja2
import numpy as np

from bnn_jax.estimators.loadings import Loadings
from bnn_jax.reporting.scatter import MOST_POINTS, Scatter, palette, scatter, shown_rows
from bnn_jax.reporting.verdict import verdict

_FEWEST_COMPONENTS_LISTED, _MOST_COMPONENTS_WITH_LOADINGS = 10, 3
_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("bnn_jax.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class ViewPicture(NamedTuple):
    name: str
    loadings: Loadings
    ids: np.ndarray
    embedding: np.ndarray
    labels: np.ndarray | None


def render_report(
    figures: Mapping[str, Any],
    views: Sequence[ViewPicture],
    pairs: tuple[Sequence[str], np.ndarray] | None,
    flagfile: str,
    label: str | None,
) -> str:
    """`figures` is `metrics.json`. `pairs` names two views, and has held-out links' two ends."""
    labels = [text for view in views if view.labels is not None for text in view.labels]
    colours, legend = palette(labels)
    n_real = figures["held_out"]["real_components"] if figures["held_out"] else 0
    n_components = len(figures["correlations"])
    return _PAGES.get_template("report.html").render(
        figures,
        verdict=verdict(figures),
        n_real=n_real,
        n_listed=min(n_components, max(n_real + 1, _FEWEST_COMPONENTS_LISTED)),
        n_explained=min(max(n_real, 1), _MOST_COMPONENTS_WITH_LOADINGS),
        pictures=views,
        spaces=[_space(view, colours) for view in views],
        pairs=pairs and (pairs[0], _pairs(pairs[1])),
        legend=legend,
        label=label,
        most_points=MOST_POINTS,
        flagfile=flagfile,
    )


def _space(view: ViewPicture, colours: Mapping[str, str]) -> Scatter:
    """The first two components; or the only one, against the row's place in its table."""
    rows = shown_rows(len(view.ids))
    xy = np.c_[view.embedding[rows, :2], rows + 1][:, :2]
    if view.labels is None:
        return scatter(xy, ["plain"] * len(rows), view.ids[rows].tolist())
    titles = [f"{view.ids[row]}: {view.labels[row]}" for row in rows]
    return scatter(xy, [colours.get(text, "other") for text in view.labels[rows]], titles)


def _pairs(ends: np.ndarray) -> Scatter:
    rows = shown_rows(len(ends))
    return scatter(ends[rows], ["plain"] * len(rows), [""] * len(rows))
