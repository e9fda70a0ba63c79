"""What a bridge network learns from."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
import numpy.typing as npt

from bnn_jax.links import Links, Paired


class Problem(NamedTuple):
    """Two views, each (rows, ...) in float32, and the links between their rows."""

    views: tuple[jax.Array | np.ndarray, ...]
    links: Links


def make_problem(views: Sequence[npt.ArrayLike], links: Links | None = None) -> Problem:
    """Checks two views against their links. Without links, row i goes with row i."""
    arrays = tuple(np.asarray(view, np.float32) for view in views)
    if len(arrays) != 2:
        raise ValueError(f"The bridge network takes two views, not {len(arrays)}.")
    for index, view in enumerate(arrays):
        if view.ndim < 2 or len(view) < 2 or not view.size:
            raise ValueError(
                f"View {index} has shape {view.shape}, but needs (rows, ...) with two rows or more."
            )
        finite = np.isfinite(view).reshape(len(view), -1).all(axis=1)
        if not finite.all():
            raise ValueError(f"View {index} has a NaN or infinite value in row {finite.argmin()}.")
    n_rows = tuple(len(view) for view in arrays)
    links = Paired(n_rows[0]) if links is None else links
    if links.shape != n_rows:
        raise ValueError(
            f"The views have {n_rows[0]} and {n_rows[1]} rows, but the links join "
            f"{links.shape[0]} rows to {links.shape[1]}. Pass links of the views' shape."
        )
    return Problem(arrays, links)
