"""Multi-way relations as a view of their own, as in HIMFAC (Nori et al., 2012)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import scipy.sparse


def with_relations(
    views: Sequence[Any], relations: npt.ArrayLike, weights: npt.ArrayLike = 1.0
) -> tuple[list[Any], dict[tuple[int, int], scipy.sparse.coo_array]]:
    """The views and links to fit, for relations such as (user, item, tag).

    `relations` is (relations, views): the row of each view that takes part, or -1 for none. A last
    view is added with one one-hot row per relation, linked to each of its members.
    """
    members, hub = np.asarray(relations), len(views)
    if members.ndim != 2 or members.shape[1] != hub or members.dtype.kind not in "iu":
        raise ValueError(
            f"Relations are whole row numbers, one column for each of the {hub} views, "
            f"but got {members.dtype} of shape {members.shape}."
        )
    weights, links = np.broadcast_to(np.asarray(weights, float), len(members)), {}
    for d, (view, rows) in enumerate(zip(views, members.T, strict=True)):
        n_rows = np.shape(view)[0]
        if (outside := (rows < -1) | (rows >= n_rows)).any():
            raise ValueError(
                f"Relation {outside.argmax()} names row {rows[outside.argmax()]} of view {d}, "
                f"which has {n_rows} rows. Use -1 for no member."
            )
        present = np.flatnonzero(rows >= 0)
        entries = weights[present], (rows[present], present)
        links[d, hub] = scipy.sparse.coo_array(entries, (n_rows, len(members)))
    return [*views, scipy.sparse.eye_array(len(members), format="csr")], links
