"""Signals and images are checked, split and stored as flat rows. Only towers see their shape."""

from typing import Any

import numpy as np


def row_shape(view: Any) -> tuple[int, ...] | None:
    """The shape of one signal or image; None for anything else."""
    try:
        shape = np.shape(view)
    except ValueError:  # ragged, which `checked_values` reports
        return None
    return shape[1:] if len(shape) > 2 and 0 not in shape else None


def flat_rows(view: Any) -> Any:
    return view if row_shape(view) is None else np.asanyarray(view).reshape(len(view), -1)
