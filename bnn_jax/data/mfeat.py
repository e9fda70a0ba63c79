"""Multiple Features: six descriptions of 2,000 handwritten digits (Duin, 1998; CC BY 4.0)."""

import pathlib
from collections.abc import Sequence

import numpy as np

VIEWS = ("fac", "fou", "kar", "mor", "pix", "zer")


def load_mfeat(
    folder: pathlib.Path, names: Sequence[str] = VIEWS
) -> tuple[list[np.ndarray], np.ndarray]:
    """The named views and the digits, from mvlearn's CSV files: a header, and the digit last."""
    if unknown := set(names) - set(VIEWS):
        raise ValueError(f"mfeat has the views {VIEWS}, not {sorted(unknown)}.")
    tables = [
        np.loadtxt(folder / f"mfeat-{name}.csv", delimiter=",", skiprows=1, encoding="utf-8-sig")
        for name in names
    ]
    digits = tables[0][:, -1]
    if not all(np.array_equal(table[:, -1], digits) for table in tables):
        raise ValueError(f"The mfeat files in {folder} do not list the same digits in one order.")
    return [np.ascontiguousarray(table[:, :-1]) for table in tables], digits.astype(int)
