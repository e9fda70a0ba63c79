"""Multiple Features: six descriptions of 2,000 handwritten digits (Duin, 1998; CC BY 4.0)."""

import pathlib
from collections.abc import Sequence

import numpy as np

from bnn_jax.data.cells import read_cells

VIEWS = ("fac", "fou", "kar", "mor", "pix", "zer")


def load_mfeat(
    folder: pathlib.Path, names: Sequence[str] = VIEWS
) -> tuple[list[np.ndarray], np.ndarray]:
    """The named views and the digits, from mvlearn's CSV files: a header, and the digit last."""
    if not names or set(names) - set(VIEWS):
        raise ValueError(f"Name one or more of mfeat's views {VIEWS}, not {names!r}.")
    tables = [_read_table(folder / f"mfeat-{name}.csv") for name in names]
    digits = tables[0][:, -1]
    if not all(np.array_equal(table[:, -1], digits) for table in tables):
        raise ValueError(f"The mfeat files in {folder} do not list the same digits in one order.")
    return [np.ascontiguousarray(table[:, :-1]) for table in tables], digits.astype(int)


def _read_table(path: pathlib.Path) -> np.ndarray:
    table = read_cells(path, float, ",")
    if len(table) < 2 or not np.array_equal(table[0, :-1], np.arange(table.shape[1] - 1)):
        raise ValueError(f"{path} is not mvlearn's file, which starts with 0,1,2,... Copy it anew.")
    whole = np.isfinite(table).all(axis=1) & np.isin(table[:, -1], range(10))
    for row in np.flatnonzero(~whole[1:])[:1]:
        raise ValueError(f"Row {row} of {path} is not finite numbers and a digit. Copy it anew.")
    return table[1:]
