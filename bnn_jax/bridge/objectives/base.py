"""What an objective is, and what it is given."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp

from bnn_jax.linalg.distances import all_mean_squared_differences, mean_squared_difference

Decoder = Callable[[jax.Array], jax.Array]


class NegativeWeights(NamedTuple):
    """How often each candidate pair counts as a negative. A linked pair has weight 0."""

    within: jax.Array | None = None  # (batch, batch): left row i against right row j
    fresh: jax.Array | None = None  # (rows after the positives,)


class Encoded(NamedTuple):
    """A batch of links, with one entry for each of their two ends.

    The positives come first, row i linked to row i; then any fresh negatives, row i against row i.
    """

    outputs: Sequence[jax.Array]  # each (rows, n)
    negatives: NegativeWeights
    inputs: Sequence[jax.Array] = ()
    decoders: Sequence[Decoder] = ()  # from (rows, n) to rows of that end's view

    def positives(self, ends: Sequence[jax.Array]) -> list[jax.Array]:
        """`outputs` or `inputs` without the fresh negatives."""
        n_fresh = 0 if self.negatives.fresh is None else len(self.negatives.fresh)
        return [rows[: len(rows) - n_fresh] for rows in ends]

    def squared_distances(self) -> tuple[jax.Array, jax.Array, jax.Array]:
        """The square of Eq. 1 for the positives and the negatives, and the negatives' weights."""
        aligned, (within, fresh) = mean_squared_difference(*self.outputs), self.negatives
        if within is not None:
            return aligned, all_mean_squared_differences(*self.outputs), within
        assert fresh is not None
        positive, negative = jnp.split(aligned, [len(aligned) - len(fresh)])
        return positive, negative, fresh


class Objective:
    """Subclass it as a `flax.struct.dataclass`. Its numeric fields can be swept without compiling.

    Attributes:
        aligns: It makes the towers' outputs comparable; if not, only a linear map of each is.
        bounded: It wants outputs in (0, 1), so the built-in towers end in a sigmoid.
        decodes: It calls the decoders, so the towers need a `decode` method.
        uses_negatives: If not, `xi` means nothing to it.
        takes_fresh_negatives: If not, every row that it is given is an end of a link.
    """

    aligns: ClassVar[bool] = True
    bounded: ClassVar[bool] = False
    decodes: ClassVar[bool] = False
    uses_negatives: ClassVar[bool] = False
    takes_fresh_negatives: ClassVar[bool] = False

    def __call__(self, batch: Encoded) -> jax.Array:
        """The loss, one number."""
        raise NotImplementedError

    def validate(self) -> None:
        """Raises a ValueError if a setting is impossible: by default, if it is negative."""
        for name, value in dataclasses.asdict(self).items():  # type: ignore[call-overload]
            if isinstance(value, int | float) and not 0 <= value < math.inf:
                raise ValueError(f"{name} must be at least 0, not {value}.")
