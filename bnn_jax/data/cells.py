"""The plain tables in which data sets are published."""

import pathlib

import numpy as np


def read_cells(path: pathlib.Path, dtype: type, delimiter: str | None = None) -> np.ndarray:
    """(lines, cells). No character starts a comment, so a spreadsheet's #N/A drops no line."""
    try:
        lines = path.read_text(encoding="utf-8-sig").strip().splitlines()
        if not lines:
            raise ValueError("it is empty")
        return np.loadtxt(lines, dtype, comments=None, delimiter=delimiter, quotechar='"', ndmin=2)
    except ValueError as error:
        cause = str(error).partition("; use `usecols`")[0].rstrip(".")
        raise ValueError(f"{path} is not as it was published: {cause}. Copy it anew.") from error
