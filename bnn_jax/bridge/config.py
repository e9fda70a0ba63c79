"""How a pair of towers is trained."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Literal, Protocol, get_args

import jax
import numpy as np
from flax import struct

from bnn_jax.bridge.objectives import BridgeLoss, Objective

Optimizer = Literal["adam", "sgd"]
Schedule = Literal["cosine", "constant"]
Negatives = Literal["batch", "fresh"]
Updates = Literal["joint", "alternating"]


class Augmentation(Protocol):
    """A pytree of settings that gives each view's `rows`, altered. `progress` runs from 0 to 1."""

    def __call__(
        self,
        key: jax.Array,
        progress: jax.Array,
        views: Sequence[jax.Array | np.ndarray],
        rows: Sequence[jax.Array],
    ) -> list[jax.Array]: ...


@struct.dataclass
class TrainConfig:
    """The defaults are the fast form of the paper's loss; `algorithm_1` gives the paper's own.

    The config is a pytree whose leaves are the settings that change no array's shape. Runs that
    differ only in those share one compilation.

    Attributes:
        objective: What is minimised.
        augmentation: Alters the rows of each batch before they are encoded.
        epoch_links: The linked pairs of one epoch. None is as many as the largest view has rows.
        learning_rate: The peak rate.
        warmup: The share of the run over which a cosine schedule climbs to its peak.
        xi: Negatives per positive. None is every unlinked pair of the batch.
        negatives: Drawn within the batch, or "fresh" from the whole data set each epoch.
        updates: Both towers from one gradient, or the right one after the left one has moved.
    """

    objective: Objective = dataclasses.field(default_factory=BridgeLoss)
    epochs: int = 10
    learning_rate: float = 1e-2
    warmup: float = 0.2
    weight_decay: float = 0.3
    xi: int | None = None
    augmentation: Augmentation | None = None
    epoch_links: int | None = None
    batch_size: int = struct.field(pytree_node=False, default=64)
    optimizer: Optimizer = struct.field(pytree_node=False, default="adam")
    schedule: Schedule = struct.field(pytree_node=False, default="cosine")
    negatives: Negatives = struct.field(pytree_node=False, default="batch")
    updates: Updates = struct.field(pytree_node=False, default="joint")

    def validate(self) -> None:
        """Raises a ValueError that names the first impossible setting."""
        rules = {
            "epochs": (self.epochs >= 1, "at least 1"),
            "epoch_links": (self.epoch_links is None or self.epoch_links >= 2, "at least 2"),
            "learning_rate": (0 < self.learning_rate < math.inf, "above 0"),
            "warmup": (0 <= self.warmup < 1, "at least 0 and below 1"),
            "weight_decay": (0 <= self.weight_decay < math.inf, "at least 0"),
            "xi": (
                self.xi >= 1 if self.xi is not None else self.negatives != "fresh",
                "at least 1, or with negatives from the batch all",
            ),
            "batch_size": (self.batch_size >= 2, "at least 2"),
        }
        for name, kind in [
            ("optimizer", Optimizer),
            ("schedule", Schedule),
            ("negatives", Negatives),
            ("updates", Updates),
        ]:
            rules[name] = (getattr(self, name) in get_args(kind), f"one of {get_args(kind)}")
        for name, (holds, rule) in rules.items():
            if not holds:
                raise ValueError(f"{name} must be {rule}, not {getattr(self, name)!r}.")
        self.objective.validate()
        if self.negatives == "fresh" and not self.objective.takes_fresh_negatives:
            raise ValueError(f'{type(self.objective).__name__} needs negatives="batch".')
        if self.xi is not None and not self.objective.uses_negatives:
            raise ValueError(f"{type(self.objective).__name__} has no negatives, so xi is all.")


def algorithm_1(
    *, alpha: float, xi: int, learning_rate: float, batch_size: int, epochs: int
) -> TrainConfig:
    """Algorithm 1 as the paper writes it: fresh negatives, alternating updates, plain SGD."""
    return TrainConfig(
        BridgeLoss(alpha),
        epochs,
        learning_rate,
        weight_decay=0.0,
        xi=xi,
        batch_size=batch_size,
        optimizer="sgd",
        schedule="constant",
        negatives="fresh",
        updates="alternating",
    )
