"""What every measure asks of its input. NaN loses each comparison, which can pass for a win."""

import numpy as np
import numpy.typing as npt


def finite_pair(a: npt.ArrayLike, b: npt.ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Two tables with the same rows, in float64."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    if a.ndim != 2 or b.ndim != 2 or len(a) != len(b) or not len(a):
        raise ValueError(f"Need two tables with the same rows, but got {a.shape} and {b.shape}.")
    check_finite(a, b)
    return a, b


def check_finite(*arrays: np.ndarray) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("The embeddings hold NaN or infinite values. Did training diverge?")
