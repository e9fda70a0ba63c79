"""The shrinkages and localities among which "auto" chooses."""

from collections.abc import Sequence

import numpy as np

from bnn_jax.cdmca.dataset import Dataset, lpp_locality
from bnn_jax.cdmca.settings import Locality, Settings

PLENTIFUL_ROWS_PER_COLUMN = 10
# A view's s / (1 - s) is one of these times its columns per row, as is the noise in its covariance.
RIDGES = (0.0003, 0.003, 0.03, 0.1, 0.3, 1.0, 2.0, 4.0, 10.0, 100.0)
FIRST_RIDGE = RIDGES.index(0.3)
_LEAST_WIDE_RIDGE = 0.3  # with less, a view with more columns than rows fits anything exactly
NEIGHBOURS = (3, 10)
MAX_AUTO_LOCALITY_ROWS = 100_000


def shrinkage_candidates(
    settings: Settings, data: Dataset, ridges: Sequence[float] = RIDGES
) -> list[tuple[float, ...]]:
    """Each view's shrinkage at each ridge. Views with plentiful rows are not shrunk."""
    given = settings.shrinkages(len(data.tables))
    if settings.resolved_constraint == "identity":
        return [(1.0,) * len(given)]
    if data.links_only_to_itself and settings.locality in (None, "auto"):
        if given == [0]:
            raise ValueError(
                "One view with no links and no shrinkage has nothing to maximise. "
                'Pass links, or use weighting="pca" or weighting="lpp".'
            )
        return [(given[0] or 1.0,)]
    n_rows = [int(np.count_nonzero(degrees)) for degrees in data.degrees]
    by_view = []
    for d, (own, n_columns) in enumerate(zip(given, data.n_columns, strict=True)):
        if own is None and n_rows[d] >= PLENTIFUL_ROWS_PER_COLUMN * n_columns:
            own = 0.0
        # A catalogue's columns are estimated from the rows that link to it, not from its own.
        ratio = n_columns / (max(n_rows) if d in data.catalogues else n_rows[d])
        by_view.append([_shrinkage(ridge, ratio) if own is None else own for ridge in ridges])
    return list(zip(*by_view, strict=True))


def locality_candidates(settings: Settings, data: Dataset) -> Sequence[Locality]:
    """The first is kept unless another is clearly better."""
    if settings.weighting == "lpp":
        return [lpp_locality(settings)]
    if settings.locality != "auto":
        return [settings.locality]
    if settings.method.locality == "required":
        return NEIGHBOURS
    worth_trying = (
        settings.method.locality == "optional"
        and max(data.n_rows) <= MAX_AUTO_LOCALITY_ROWS
        and not data.links_only_to_itself
    )
    return [None, *NEIGHBOURS] if worth_trying else [None]


def _shrinkage(ridge: float, columns_per_row: float) -> float:
    odds = max(ridge, _LEAST_WIDE_RIDGE * (columns_per_row >= 1)) * columns_per_row
    return odds / (1 + odds)
