"""What in a study would make its held-out figures too good. It is refused until it is declared."""

import itertools
from collections.abc import Sequence

import numpy as np

from bnn_jax.data.tables.source import quoted
from bnn_jax.data.tables.view import View

_FEWEST_GROUPS, _FEWEST_TELLING_CELLS = 5, 5


def refuse_undeclared_repeats(tables: Sequence[View]) -> None:
    """A further id that repeats, such as patient_id, would put one patient on both sides."""
    for table, sheet in ((table, table.sheet) for table in tables if table.sheet):
        for place in table.further_ids:
            cells = [cell for cell in sheet.text(place) if cell]
            if _FEWEST_GROUPS <= len(set(cells)) < len(cells):
                name = quoted(sheet.names[place])
                raise ValueError(
                    f"{table.source}, {sheet.column_name(place)} has ids that repeat. If rows that "
                    f"share one are related, pass --groups={name}; if not, --ignore_columns={name}."
                )


def refuse_copied_columns(views: Sequence[View], rows: Sequence[np.ndarray]) -> None:
    """A column that two paired tables both have, such as age, correlates perfectly with itself."""
    for (one, own), (other, theirs) in itertools.combinations(zip(views, rows, strict=True), 2):
        places = {name.casefold(): place for place, name in enumerate(other.columns or [])}
        for place, name in enumerate(one.columns or [] if one.source != other.source else []):
            twin = places.get(name.casefold())
            if twin is not None and _are_copies(one.values[own, place], other.values[theirs, twin]):
                raise ValueError(
                    f"{one.source} and {other.source} both have the column {quoted(name)}, with "
                    "the same values, so they would seem related through it alone. Name it in "
                    "--label, --covariates or --ignore_columns, or delete it from one."
                )


def _are_copies(one: np.ndarray, other: np.ndarray) -> bool:
    """But for a few corrected cells. Columns that are nearly constant agree by chance."""
    known = ~np.isnan(one) & ~np.isnan(other)
    agreed = one[known & (one == other)]
    n_telling = len(agreed) - np.unique(agreed, return_counts=True)[1].max(initial=0)
    return n_telling >= max(_FEWEST_TELLING_CELLS, 10 * (known.sum() - len(agreed)))
