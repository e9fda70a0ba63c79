"""Which rows each step of an epoch sees: lines 5 and 6 of Algorithm 1.

An epoch is put together on the host, so that a new row count or batch size compiles little.
"""

import functools
import math

import jax
import numpy as np

from bnn_jax.bridge.batches import Epoch, EpochShape, Pairs
from bnn_jax.bridge.keys import child, quick_jit
from bnn_jax.bridge.padding import rounded
from bnn_jax.bridge.problem import Problem
from bnn_jax.links import Paired
from bnn_jax.links.negatives import sample_unlinked
from bnn_jax.links.samplers import Among, Sampler

_sample = jax.jit(lambda key, sampler, count: sampler.sample(key, count), static_argnames="count")
_words = quick_jit(jax.random.bits, static_argnums=(1, 2))
_sample_unlinked = jax.jit(sample_unlinked, static_argnames="count")


def draw_epoch(key: jax.Array, problem: Problem, shape: EpochShape) -> Epoch:
    """Blocks share the key, so paired ones draw the same rows."""
    positive_key, count = child(key, 0), shape.steps * shape.batch_size
    order = functools.cache(functools.partial(shuffled, positive_key))  # once for all paired blocks

    def positives(sampler: Sampler | Among) -> tuple[np.ndarray, np.ndarray]:
        if isinstance(sampler, Among):
            left, right = positives(sampler.pairs)
            return sampler.left_rows[left], sampler.right_rows[right]
        if isinstance(sampler, Paired):
            rows = np.resize(order(sampler.n_rows), count)
            return rows, rows
        return jax.device_get(_sample(positive_key, sampler, count))

    def draw(pair: tuple[int, int], sampler: Sampler | Among) -> Pairs:
        rows = [side.astype(np.int32).reshape(shape.steps, -1) for side in positives(sampler)]
        if not shape.fresh_per_step:
            return Pairs(tuple(rows), np.zeros((shape.steps, 0), bool))
        n_fresh = shape.steps * shape.fresh_per_step
        negatives = _sample_unlinked(child(key, 1), problem.graph[pair], n_fresh)
        *fresh, found = (np.asarray(part).reshape(shape.steps, -1) for part in negatives)
        return Pairs(tuple(np.hstack(both) for both in zip(rows, fresh, strict=True)), found)

    samplers = problem.positives or problem.graph
    return {pair: draw(pair, samplers[pair]) for pair in samplers}


def shuffled(key: jax.Array, n_rows: int) -> np.ndarray:
    """`jax.random.permutation`, without its compilation for each `n_rows`."""
    rows = np.arange(n_rows)
    for _ in range(math.ceil(3 * math.log2(n_rows) / 32)):  # until ties are unlikely to remain
        key, ranks = child(key, 0), _words(child(key, 1), (rounded(n_rows),), np.uint32)
        rows = rows[np.argsort(np.asarray(ranks)[:n_rows], kind="stable")]
    return rows
