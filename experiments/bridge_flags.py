"""The flags of every experiment that trains a bridge network."""

import dataclasses
import math
from typing import Literal

from bnn_jax.bridge.batches import epoch_shape
from bnn_jax.bridge.config import Negatives, Optimizer, Schedule, TrainConfig, Updates
from bnn_jax.bridge.placement import Parallel
from bnn_jax.bridge.problem import LinkGraph, Problem
from bnn_jax.bridge.state import Towers
from experiments.harness import flag
from experiments.objective_flags import ObjectiveFlags
from experiments.tower_flags import TowerFlags

_TRAIN = TrainConfig()
_MIN_STEPS = 2000
_MAX_AUTO_EPOCHS = 200


@dataclasses.dataclass(frozen=True)
class RunFlags:
    """These change no result."""

    parallel: Parallel = flag(
        "auto", "What is spread over devices: the towers, each batch, or the runs.", role="means"
    )
    runs_at_once: int | None = flag(
        None, "Per device, under vmap. Default: 1 on a CPU, else 32.", at_least=1, role="means"
    )
    checkpoint_every: int | None = flag(
        None, "In steps. Default: about once a minute.", at_least=1, role="means"
    )
    save_embeddings: bool = flag(False, "Write each run's embeddings.npz.", role="output")


@dataclasses.dataclass(frozen=True)
class BridgeFlags(RunFlags, ObjectiveFlags, TowerFlags):
    xi: int | Literal["all"] = flag(
        "all", "Negatives per positive, or all those of the batch.", at_least=1, at_most=1000
    )
    negatives: Negatives = flag(
        _TRAIN.negatives, "Drawn within the batch, or fresh from all rows as in Algorithm 1."
    )
    updates: Updates = flag(_TRAIN.updates, "Move both towers at once, or one after the other.")
    optimizer: Optimizer = flag(_TRAIN.optimizer, "adam is AdamW; sgd has no momentum.")
    learning_rate: float = flag(_TRAIN.learning_rate, "The peak rate.")
    schedule: Schedule = flag(_TRAIN.schedule, "Of the rate. cosine has a warm-up.")
    warmup: float = flag(_TRAIN.warmup, "The share of the run over which the rate climbs.")
    weight_decay: float = flag(_TRAIN.weight_decay, "Decoupled; it keeps the sigmoid responsive.")
    batch_size: int = flag(_TRAIN.batch_size, "Linked pairs per step.", at_most=16384)
    epochs: int | Literal["auto"] = flag(
        "auto",
        f"Passes over the training rows. auto is {_TRAIN.epochs}, or on few rows as many as make "
        f"{_MIN_STEPS} steps, {_MAX_AUTO_EPOCHS} at most.",
        at_most=100_000,
    )
    gamma: float = flag(0.5, "Two rows match below this distance.", at_least=0, at_most=1)

    def __post_init__(self) -> None:
        self._train_config().validate()

    def train_config(self, graph: LinkGraph) -> TrainConfig:
        config = self._train_config()
        if self.epochs != "auto":
            return config
        enough = math.ceil(_MIN_STEPS / epoch_shape(config, graph).steps)
        return dataclasses.replace(config, epochs=max(config.epochs, min(enough, _MAX_AUTO_EPOCHS)))

    def _train_config(self) -> TrainConfig:
        return TrainConfig(
            objective=self.make_objective(),
            epochs=_TRAIN.epochs if self.epochs == "auto" else self.epochs,
            learning_rate=self.learning_rate,
            warmup=0.0 if self.schedule == "constant" and 0 <= self.warmup < 1 else self.warmup,
            weight_decay=self.weight_decay,
            xi=None if self.xi == "all" else self.xi,
            batch_size=self.batch_size,
            optimizer=self.optimizer,
            schedule=self.schedule,
            negatives=self.negatives,
            updates=self.updates,
        )

    def towers(self, problem: Problem) -> Towers:
        objective = self.make_objective()
        return tuple(self.make_tower(view.shape[1:], objective) for view in problem.views)
