"""The flags that choose the towers."""

import dataclasses
import warnings
from typing import Literal

import flax.linen as nn
import jax.numpy as jnp

from bnn_jax.bridge.decoders import Autoencoder, ConvDecoder, DenseDecoder
from bnn_jax.bridge.named_towers import TOWERS, named_tower
from bnn_jax.bridge.objectives import Objective
from bnn_jax.bridge.towers import ConvTower, DenseTower
from experiments.harness import flag

# A tower without the setting says so. It is not refused, so that one flagfile or sweep serves
# every tower.
_NOTED = {"hidden_units": "hidden_units", "dropout": "dropout", "precision": "dtype"}


@dataclasses.dataclass(frozen=True)
class TowerFlags:
    tower: Literal[tuple(TOWERS)] = flag(  # type: ignore[valid-type]
        "conv", "; ".join(f"{name}: {kind.about}" for name, kind in TOWERS.items()) + "."
    )
    n_components: int = flag(50, "The size of the common space.", at_least=1, at_most=4096)
    filters: tuple[int, ...] = flag(
        ConvTower.filters, "Of each convolution.", at_least=1, at_most=2048
    )
    padding: Literal["auto", "valid", "same"] = flag(
        "auto", "Of a conv tower. auto is valid, or same where a view is too small for that."
    )
    hidden_units: tuple[int, ...] = flag(
        DenseTower.hidden_units,
        "Of each dense layer; a conv tower has none.",
        at_least=1,
        at_most=16384,
    )
    dropout: float = flag(0.0, "After each dense layer.", at_least=0, at_most=0.95)
    output_norm: bool = flag(
        True, "Standardise what enters the sigmoid, so that no output sticks. The paper does not."
    )
    precision: Literal["float32", "bfloat16"] = flag("float32", "Of the towers' hidden layers.")

    def make_tower(self, row_shape: tuple[int, ...], objective: Objective) -> nn.Module:
        """With the sigmoid and the decoder that the objective wants. The decoder mirrors it."""
        is_image = len(row_shape) == 3
        if TOWERS[self.tower].needs_pixels and not is_image:
            raise ValueError(f"--tower={self.tower} is for images. Use --tower=dense.")
        tower = named_tower(
            self.tower,
            row_shape=row_shape,
            n_outputs=self.n_components,
            sigmoid=objective.bounded,
            output_norm=self.output_norm and objective.bounded,
            dtype=jnp.dtype(self.precision),
            filters=self.filters,
            padding=self.padding,
            hidden_units=self.hidden_units,
            dropout=self.dropout,
        )
        unused = [name for name, own in _NOTED.items() if not TOWERS[self.tower].takes(own)]
        if objective.decodes and not hasattr(tower, "decode"):
            if is_image and isinstance(tower, ConvTower):
                tower = Autoencoder(tower, ConvDecoder(row_shape))
            else:
                decoder = DenseDecoder(row_shape, self.hidden_units[::-1], is_image)
                tower = Autoencoder(tower, decoder)
                unused = [name for name in unused if name != "hidden_units"]
        for name in unused:
            if getattr(self, name) != getattr(TowerFlags, name):
                warnings.warn(f"--{name} means nothing to --tower={self.tower}.", stacklevel=1)
        return tower
