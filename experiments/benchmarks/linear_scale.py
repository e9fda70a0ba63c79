"""`CDMCA` on large linked views. No other library takes links, so there is no peer."""

import tempfile
from typing import Any

import numpy as np
import scipy.sparse

from bnn_jax import CDMCA
from bnn_jax.linalg.table import row_chunks
from experiments.benchmarks.case import Work

_CLUSTERS, _LINKS_PER_ROW, _HELD_OUT_ROWS, _COMPONENTS = 100, 10, 5000, 10


def linked_views(rows: int, storage: str = "array", **options: Any) -> Work:
    """Two views of noisy clusters; each row is linked to ten random rows of its cluster."""
    rng = np.random.default_rng(0)
    columns = 2000 if storage == "sparse" else 128
    centres = rng.standard_normal((2, _CLUSTERS, columns), np.float32)
    views, held_out = (
        [_view(rng, own, n, storage) for own in centres] for n in (rows, _HELD_OUT_ROWS)
    )
    count = rows * _LINKS_PER_ROW
    partners = rng.integers(0, rows // _CLUSTERS, (rows, _LINKS_PER_ROW), np.int32)
    partners *= _CLUSTERS
    partners += np.arange(rows, dtype=np.int32)[:, None] % _CLUSTERS
    starts = np.arange(0, count + 1, _LINKS_PER_ROW, dtype=np.int32)
    links = scipy.sparse.csr_array(
        (np.ones(count, np.float32), partners.ravel(), starts), (rows, rows)
    )
    model = CDMCA(_COMPONENTS, **options)
    return Work(lambda: model.fit(views, links), lambda fit: {"held_out": fit.score(held_out)})


def _view(rng: np.random.Generator, centres: np.ndarray, rows: int, storage: str) -> Any:
    """Built in chunks, so that the peak memory before the fit is that of the inputs."""
    shape = rows, centres.shape[1]
    chunks = (
        (
            own,
            centres[np.r_[own] % _CLUSTERS]
            + 3 * rng.standard_normal((own.stop - own.start, shape[1]), np.float32),
        )
        for own in row_chunks(*shape)
    )
    if storage == "sparse":  # about one cell in a hundred
        return scipy.sparse.vstack([scipy.sparse.csr_array(x > 7.4) for _, x in chunks])
    if storage == "memmap":
        with tempfile.TemporaryFile() as file:
            view: np.ndarray = np.memmap(file, np.float32, "w+", shape=shape)
    else:
        view = np.empty(shape, np.float32)
    for own, x in chunks:
        view[own] = x
    return view
