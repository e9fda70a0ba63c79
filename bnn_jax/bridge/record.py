"""A run as far as it has come: all that is needed to report it or to continue it."""

import dataclasses
from collections.abc import Sequence

import jax
import numpy as np

from bnn_jax.bridge.state import State

# Outputs that differ by less than this over a whole batch tell no rows apart. One such
# batch may just hold equal rows, so it takes many in a row.
_COLLAPSED_RANGE = 1e-4
COLLAPSED_STEPS = 50
_MESSAGE = "Training diverged: {}. Lower the learning rate."


@dataclasses.dataclass(frozen=True)
class Record:
    """The towers' state, the loss of each step so far, and each epoch's validation figures."""

    state: State
    losses: np.ndarray = dataclasses.field(default_factory=lambda: np.zeros(0, np.float32))
    validation: tuple[dict[str, float], ...] = ()

    @property
    def step(self) -> int:
        return len(self.losses)


class DivergedError(ValueError):
    """Training went wrong and was stopped."""


def check_divergence(record: Record, spreads: np.ndarray, total_steps: int) -> None:
    """Raises DivergedError. Under a sigmoid, divergence often shows as constant outputs.

    `spreads` holds `StepInfo.spread` of the last COLLAPSED_STEPS steps.
    """
    finite = np.isfinite(record.losses)
    if not finite.all():
        cause = f"the loss is not finite at step {finite.argmin() + 1}"
    elif not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(record.state)):
        cause = f"a tower's weights or statistics overflowed by step {record.step}"
    elif len(spreads) >= min(COLLAPSED_STEPS, total_steps) and spreads.max() < _COLLAPSED_RANGE:
        cause = f"a tower gives every row the same output at step {record.step}"
    else:
        return
    raise DivergedError(_MESSAGE.format(cause))


def check_outputs(outputs: Sequence[np.ndarray]) -> None:
    """Raises DivergedError if a trained tower, with its final statistics, tells no rows apart."""
    if not all(np.ptp(rows, axis=0).max() > _COLLAPSED_RANGE for rows in outputs):
        raise DivergedError(_MESSAGE.format("a tower gives every row the same output"))
