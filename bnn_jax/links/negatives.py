"""Drawing pairs that are not linked, for any form of links."""

from typing import NamedTuple

import jax
import jax.numpy as jnp

from bnn_jax.links.base import Links

# A draw fails this often in a row only where nearly every pair is linked.
_MAX_REDRAWS = 1000


class UnlinkedPairs(NamedTuple):
    """Row indices of equal shape. Entries where `found` is False are not pairs: ignore them."""

    left: jax.Array
    right: jax.Array
    found: jax.Array


def sample_unlinked(key: jax.Array, links: Links, count: int) -> UnlinkedPairs:
    """`count` pairs, each uniform over all unlinked pairs (the paper's S_n)."""

    def draw_one(key: jax.Array) -> UnlinkedPairs:
        def redraw(state: tuple[jax.Array, UnlinkedPairs]) -> tuple[jax.Array, UnlinkedPairs]:
            attempt, _ = state
            draw_key = jax.random.fold_in(key, attempt)
            left, right = jax.random.randint(draw_key, (2,), 0, jnp.array(links.shape), jnp.int32)
            return attempt + 1, UnlinkedPairs(left, right, ~links.linked(left, right))

        zero = jnp.int32(0)
        return jax.lax.while_loop(
            lambda state: ~state[1].found & (state[0] < _MAX_REDRAWS),
            redraw,
            (zero, UnlinkedPairs(zero, zero, jnp.array(False))),
        )[1]

    return jax.vmap(draw_one)(jax.random.split(key, count))


def sample_unlinked_within(
    key: jax.Array, unlinked: jax.Array, per_row: int | jax.Array
) -> jax.Array:
    """Draws `per_row` partners for each row of a batch, with replacement.

    `unlinked` is (left rows, right rows), True where a pair may be drawn. Returns how often each
    pair was drawn, in that shape. A row that is linked to the whole batch draws nothing.
    """

    rank = jnp.cumsum(unlinked, axis=1)

    def draw_row(uniform: jax.Array, rank: jax.Array) -> jax.Array:
        return rank == jnp.floor(uniform * rank[-1]) + 1

    def add_one_per_row(draw: jax.Array, counts: jax.Array) -> jax.Array:
        uniforms = jax.random.uniform(jax.random.fold_in(key, draw), (len(rank),))
        return counts + (unlinked & jax.vmap(draw_row)(uniforms, rank))

    # A loop and not an axis, so that `per_row` can change without a new compilation.
    return jax.lax.fori_loop(0, per_row, add_one_per_row, jnp.zeros_like(rank))
