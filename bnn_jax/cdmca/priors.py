"""Recognising fitted rows among the candidates, so that they can bring their degrees."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import Matrix
from bnn_jax.linalg.table import cells_per_row, row_chunks
from bnn_jax.linalg.threads import in_parallel

_PASSES = 4  # over each chunk, so it is that much smaller than one that is read once


class Priors(NamedTuple):
    fingerprints: np.ndarray  # sorted and distinct; empty where all degrees are equal
    priors: np.ndarray


def degree_prior(degrees: np.ndarray) -> np.ndarray:
    """Degrees relative to their mean. A row without links counts half the least linked one."""
    linked = degrees > 1e-9 * degrees.max()
    if not linked.any():
        return np.ones(len(degrees))
    floored = np.maximum(degrees, degrees[linked].min() / 2)
    return floored / floored.mean()


def fitted_priors(view: Matrix, degrees: np.ndarray) -> Priors:
    if np.ptp(degrees) == 0:
        return Priors(np.zeros(0, np.uint64), np.zeros(0))
    distinct, row = np.unique(fingerprints(view), return_inverse=True)
    return Priors(distinct, np.bincount(row, degree_prior(degrees)) / np.bincount(row))


def look_up(fitted: Priors, view: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each row's prior, which is 1 for a new row, and whether it was recognised."""
    if not len(fitted.priors):
        return np.ones(view.shape[0]), np.zeros(view.shape[0], bool)
    wanted = fingerprints(view)
    place = np.searchsorted(fitted.fingerprints, wanted).clip(max=len(fitted.priors) - 1)
    known = fitted.fingerprints[place] == wanted
    return np.where(known, fitted.priors[place], 1), known


def fingerprints(view: Matrix) -> np.ndarray:
    """64 bits per row, alike for dense and sparse rows of any dtype. Model files depend on it."""
    column_keys = _mix(np.arange(1, view.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)

    def of_rows(rows: slice) -> np.ndarray:
        chunk = view[rows]
        if not scipy.sparse.issparse(chunk):
            return np.einsum("ij,j->i", _bits(chunk), column_keys)
        chunk.sum_duplicates()
        layout = _bits(chunk.data), chunk.indices, chunk.indptr
        return scipy.sparse.csr_array(layout, chunk.shape) @ column_keys

    chunks = row_chunks(view.shape[0], _PASSES * cells_per_row(view))
    return np.concatenate(list(in_parallel(of_rows, chunks)))


def _bits(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        single = np.asarray(values, np.float32) + np.float32(0)  # turns -0.0 into 0.0
    return single.view(np.uint32).astype(np.uint64)


def _mix(x: np.ndarray) -> np.ndarray:
    """SplitMix64's output function."""
    x = x * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
