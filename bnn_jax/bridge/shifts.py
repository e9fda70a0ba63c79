"""Moving images at random, so that the towers see more than the training set."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

from bnn_jax.bridge.problem import gather


@struct.dataclass
class ShiftedHalves:
    """For two views whose row i are the left and right halves of image i.

    The whole image moves by up to `pixels` each way before it is cut, so each shift gives the
    towers a new seam. Shifts stop when the share `until` of the run is done: where an object lies
    in its frame is information too, and the rest of the run learns it.
    """

    pixels: int = struct.field(pytree_node=False, default=1)
    until: float = 1.0

    def __call__(
        self,
        key: jax.Array,
        progress: jax.Array,
        views: Sequence[jax.Array | np.ndarray],
        rows: Sequence[jax.Array],
    ) -> list[jax.Array]:
        reach, shape = self.pixels, views[0].shape[1:]
        shifts = jax.random.randint(key, (len(rows[0]), 2), -reach, reach + 1)
        corners = reach + jnp.where(progress < self.until, shifts, 0)

        def half(side: int) -> jax.Array:
            whole = jnp.concatenate([gather(view, rows[side]) for view in views], axis=2)
            # A blank margin would tell both towers the shift, which no test image shares.
            framed = jnp.pad(whole, [(0, 0), (reach, reach), (reach, reach), (0, 0)], "edge")
            return jax.vmap(
                lambda image, corner: jax.lax.dynamic_slice(
                    image, (corner[0], corner[1] + side * shape[1], 0), shape
                )
            )(framed, corners)

        return [half(0), half(1)]
