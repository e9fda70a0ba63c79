"""One split of the rows, on which encoders and heads are tried."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.estimators.network.encoder import Encoder
from bnn_jax.estimators.network.head import fit_heads, linear_scalings
from bnn_jax.estimators.network.held_out import HeldOut
from bnn_jax.links.graph import view_degrees
from bnn_jax.links.splits import Part, sample_part

_HEAD_ROWS, _HELD_OUT_ROWS = 10_000, 3000


class Fold(NamedTuple):
    """Samples of a split's two parts, large enough to fit a head and to measure it."""

    train: Part
    test: Part
    seen_degrees: list[np.ndarray]  # of the test rows, without the links that are held out


def sampled_fold(seed: int, data: Dataset, train: Part, test: Part) -> Fold:
    unseen = view_degrees(test.graph, list(map(len, test.rows)))
    seen = [m[rows] - own for m, rows, own in zip(data.degrees, test.rows, unseen, strict=True)]
    sample = _sample(seed, test, _HELD_OUT_ROWS)
    places = [np.searchsorted(rows, own) for rows, own in zip(test.rows, sample.rows, strict=True)]
    seen = [degrees[own] for degrees, own in zip(seen, places, strict=True)]
    return Fold(_sample(seed, train, _HEAD_ROWS), sample, seen)


def try_sources(
    sources: Sequence[str], encoders: Sequence[Encoder], data: Dataset, fold: Fold, count: int
) -> dict[str, HeldOut]:
    """The held-out rows under a head of `count` components from each source."""
    train, test = (
        [
            encoder.features(table.values[rows])
            for encoder, table, rows in zip(encoders, data.tables, part.rows, strict=True)
        ]
        for part in (fold.train, fold.test)
    )
    graph, n_linear = fold.train.graph, encoders[0].linear.shape[1]

    def held_out(source: str) -> HeldOut:
        heads = fit_heads(source, train, graph, n_linear, count)
        linear = linear_scalings(source, train, graph, n_linear)
        points = [
            encoder.points(features, head.standard(features), own)
            for encoder, features, head, own in zip(encoders, test, heads, linear, strict=True)
        ]
        return HeldOut(points, fold.test.graph, fold.seen_degrees)

    return {source: held_out(source) for source in sources}


def _sample(seed: int, part: Part, size: int) -> Part:
    n_rows = list(map(len, part.rows))
    if max(n_rows) <= size:
        return part
    places, graph = sample_part(seed, part.graph, n_rows, size)
    return Part([rows[own] for rows, own in zip(part.rows, places, strict=True)], graph)
