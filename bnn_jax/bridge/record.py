"""A run as far as it has come: all that is needed to report it or to continue it."""

import dataclasses

import jax
import numpy as np

from bnn_jax.bridge.state import State

# Outputs that differ by less than this over a whole batch are equal but for rounding. One such
# batch may just hold equal rows, so it takes many in a row.
_COLLAPSED_SPREAD = 1e-6
COLLAPSED_STEPS = 50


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
    elif len(spreads) >= min(COLLAPSED_STEPS, total_steps) and spreads.max() < _COLLAPSED_SPREAD:
        cause = f"a tower gives every row the same output at step {record.step}"
    else:
        return
    raise DivergedError(f"Training diverged: {cause}. Lower the learning rate.")
