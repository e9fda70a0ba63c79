"""Which columns carry a component."""

from typing import NamedTuple

import numpy as np


class Loadings(NamedTuple):
    """Each column's correlation with each component of its own view.

    `pandas.DataFrame(*loadings)` is the table.
    """

    values: np.ndarray  # (columns, K)
    columns: list[str]

    def top(self, component: int = 0, count: int = 10) -> list[tuple[str, float]]:
        """The columns that correlate most, either way, with one component."""
        own = self.values[:, component]
        order = np.argsort(-np.abs(own), kind="stable")[:count]
        return [(self.columns[column], float(own[column])) for column in order]
