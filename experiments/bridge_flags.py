"""The flags of every experiment that trains a bridge network."""

import dataclasses
import math
from typing import Literal

import jax.numpy as jnp

from bnn_jax.bridge.batches import epoch_shape
from bnn_jax.bridge.config import Negatives, Optimizer, Schedule, TrainConfig, Updates
from bnn_jax.bridge.objectives import BridgeLoss
from bnn_jax.bridge.placement import Parallel
from bnn_jax.bridge.problem import LinkGraph
from bnn_jax.bridge.state import Towers
from bnn_jax.bridge.towers import ConvTower, DenseTower
from experiments.harness import flag

_TRAIN = TrainConfig()
_MIN_STEPS = 2000
_MAX_AUTO_EPOCHS = 200


@dataclasses.dataclass(frozen=True)
class BridgeFlags:
    tower: Literal["conv", "dense"] = flag("conv", "The paper's towers, or its dense variant.")
    n_components: int = flag(50, "The size of the common space.", at_least=1, at_most=4096)
    filters: tuple[int, ...] = flag(
        ConvTower.filters, "Of each convolution.", at_least=1, at_most=2048
    )
    padding: Literal["auto", "valid", "same"] = flag(
        "auto", "Of the convolutions. auto is valid, or same where a view is too small for that."
    )
    hidden_units: tuple[int, ...] = flag(
        DenseTower.hidden_units, "Of each layer of a dense tower.", at_least=1, at_most=16384
    )
    output_norm: bool = flag(
        True, "Standardise what enters the sigmoid, so that no output sticks. The paper does not."
    )
    precision: Literal["float32", "bfloat16"] = flag("float32", "Of the towers' hidden layers.")
    alpha: float = flag(BridgeLoss().alpha, "The weight of the negatives in Eq. 4.")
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
            objective=BridgeLoss(self.alpha),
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

    def towers(self, row_shapes: list[tuple[int, ...]]) -> Towers:
        """A tower for each view, from the shape of one of its rows."""
        dtype = jnp.dtype(self.precision)
        if self.tower == "dense":
            return tuple(
                DenseTower(self.n_components, self.hidden_units, self.output_norm, dtype)
                for _ in row_shapes
            )
        valid = ConvTower(
            self.n_components, self.filters, output_norm=self.output_norm, dtype=dtype
        )
        pads = [
            self.padding == "same" or (self.padding == "auto" and not valid.fits(shape))
            for shape in row_shapes
        ]
        return tuple(valid.clone(padding="SAME") if pad else valid for pad in pads)
