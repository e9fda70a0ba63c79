"""Links as a user passes them, checked and brought to one form."""

import itertools
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse

from bnn_jax.linalg.arrays import namespace
from bnn_jax.linalg.lazy_jax import jax
from bnn_jax.links.base import Weights
from bnn_jax.links.dense import Dense
from bnn_jax.links.graph import Graph, without_empty_blocks
from bnn_jax.links.paired import Paired
from bnn_jax.links.sparse import Sparse

_DENSE_SHARE = 0.05
_MAX_WEIGHT = 1e30  # training adds weights up in float32


def link_graph(links: Any, n_rows: Sequence[int]) -> dict[tuple[int, int], Weights]:
    """From None (row i with row i), a matrix, `same_label(...)` or {(d, e): any of these}."""
    n_views = len(n_rows)
    if links is None:
        links = dict.fromkeys(list(itertools.combinations(range(n_views), 2)) or [(0, 0)])
    elif not isinstance(links, Mapping):
        if n_views > 2:
            raise ValueError(
                f"One set of links cannot say which of the {n_views} views it joins. "
                "Pass {(0, 1): links, ...}."
            )
        links = {(0, n_views - 1): links}

    graph: dict[tuple[int, int], Weights] = {}
    for pair, given in links.items():
        d, e = _checked_pair(pair, n_views)
        block = _checked_block(given, d, e, (n_rows[d], n_rows[e]))
        key, block = ((d, e), block) if d <= e else ((e, d), block.transpose())
        if key in graph and not _equal(graph[key], block):
            raise ValueError(
                f"The links for {(d, e)} and {(e, d)} differ, but links count in both directions. "
                "Add them up and pass one."
            )
        graph[key] = block
    for d, e in sorted(set(graph) - set(without_empty_blocks(graph))):
        raise ValueError(
            f"The links between view {d} and view {e} are all zero. Give some a positive weight."
        )
    check_shapes(graph, n_rows)
    return dict(sorted(graph.items()))


def check_shapes(graph: Graph, n_rows: Sequence[int]) -> None:
    """The checks that need no values, and so can run while tracing."""
    for pair, block in graph.items():
        d, e = _checked_pair(pair, len(n_rows))
        if d > e:
            raise ValueError(f"Key the links {pair} as {(e, d)}, and transpose them.")
        _check_shape(block.shape, d, e, (n_rows[d], n_rows[e]))
    for view in set(range(len(n_rows))).difference(*graph):
        raise ValueError(f"View {view} has no links. Link some of its rows, or leave it out.")


def _checked_pair(pair: Any, n_views: int) -> tuple[int, int]:
    is_pair = isinstance(pair, tuple) and len(pair) == 2
    if not is_pair or not all(
        isinstance(d, numbers.Integral) and 0 <= int(d) < n_views for d in pair
    ):
        raise ValueError(f"Links are keyed by two view numbers below {n_views}, not by {pair!r}.")
    return int(pair[0]), int(pair[1])


def _check_shape(given: tuple[int, ...], d: int, e: int, needed: tuple[int, int]) -> None:
    if given != needed:
        cure = "Transpose them" if given[::-1] == needed else "Give a weight for every two rows"
        raise ValueError(
            f"The links between view {d} and view {e} have shape {given}, but the views need "
            f"{needed}. {cure}."
        )


def _checked_block(given: Any, d: int, e: int, shape: tuple[int, int]) -> Weights:
    name = f"The links between view {d} and view {e}"
    if given is None:
        if shape[0] != shape[1]:
            raise ValueError(
                f"View {d} has {shape[0]} rows and view {e} has {shape[1]}, so row i cannot be "
                "paired with row i. Align the rows, or give CDMCA links that say which go together."
            )
        return Paired(shape[0])
    if not (isinstance(given, Weights) or scipy.sparse.issparse(given)):
        given = np.asarray(given)
    _check_shape(given.shape, d, e, shape)
    if isinstance(given, Dense | Sparse):
        given = np.asarray(given.matrix) if isinstance(given, Dense) else given.to_matrix()
    if isinstance(given, Weights):
        return given if namespace(given) is np else jax.device_get(given)
    if given.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be real numbers, not {given.dtype}.")

    if scipy.sparse.issparse(given) or np.count_nonzero(given) < _DENSE_SHARE * given.size:
        block = Sparse.from_matrix(given if given.dtype != np.float16 else given.astype(float))
        _check_weights(name, block.weights, lambda i: (block.left[i], block.right[i]))
        return block
    _check_weights(name, given.ravel(), lambda i: divmod(i, shape[1]))
    return Dense(given.astype(float, copy=False))


def _check_weights(name: str, weights: np.ndarray, locate: Any) -> None:
    largest = float(weights.max(initial=0))
    if weights.min(initial=0) >= 0 and (not largest or 1 / _MAX_WEIGHT <= largest <= _MAX_WEIGHT):
        return
    for fault, bad in [
        ("non-finite (NaN or infinite)", ~np.isfinite(weights)),
        ("negative", weights < 0),
    ]:
        if bad.any():
            row, column = locate(bad.argmax())
            raise ValueError(
                f"{name} hold a {fault} weight, {weights[bad.argmax()]}, at row {row}, "
                f"column {column}. Weights are finite and non-negative; use 0 for no link."
            )
    raise ValueError(
        f"{name} have a largest weight of {largest:g}, outside {1 / _MAX_WEIGHT:g} to "
        f"{_MAX_WEIGHT:g}. Only ratios matter, so divide all the weights by the largest."
    )


def _equal(a: Weights, b: Weights) -> bool:
    probe = np.random.default_rng(0).random((a.shape[1], 1))
    return np.allclose(a.multiply(probe), b.multiply(probe), rtol=1e-9, atol=0)
