"""The flags that choose the towers."""

import dataclasses
from typing import Any, Literal

import flax.linen as nn
import jax.numpy as jnp

from bnn_jax.bridge.decoders import Autoencoder, ConvDecoder, DenseDecoder
from bnn_jax.bridge.histogram import HistogramTower
from bnn_jax.bridge.objectives import Objective
from bnn_jax.bridge.tied import ShallowTower, TwoWayTower
from bnn_jax.bridge.towers import ConvTower, DenseTower
from experiments.harness import flag

Shape = tuple[int, ...]


def _conv(flags: "TowerFlags", shape: Shape, **shared: Any) -> nn.Module:
    valid = ConvTower(filters=flags.filters, **shared)
    pad = flags.padding == "same" or (flags.padding == "auto" and not valid.fits(shape))
    return valid.clone(padding="SAME") if pad else valid


def _dense(flags: "TowerFlags", _shape: Shape, **shared: Any) -> nn.Module:
    return DenseTower(hidden_units=flags.hidden_units, dropout=flags.dropout, **shared)


def _wide(flags: "TowerFlags", _shape: Shape, **shared: Any) -> nn.Module:
    shared |= {"hidden_units": flags.hidden_units, "dropout": flags.dropout}
    return ConvTower(filters=flags.filters, stride=2, padding="SAME", **shared)


# Each takes the flags, the shape of a row, and the arguments that the paper's towers share.
_TOWERS: dict[str, Any] = {
    "conv": _conv,
    "dense": _dense,
    "wide": _wide,
    "histogram": lambda *arguments, **shared: HistogramTower(_dense(*arguments, **shared)),
    "shallow": lambda flags, shape, **_: ShallowTower(shape, flags.n_components),
    "two_way": lambda flags, shape, **_: TwoWayTower(
        shape, flags.n_components, flags.hidden_units, flags.dropout
    ),
}


@dataclasses.dataclass(frozen=True)
class TowerFlags:
    tower: Literal[tuple(_TOWERS)] = flag(  # type: ignore[valid-type]
        "conv",
        "conv and dense are the paper's. wide has convolutions of stride 2, then dense layers. "
        "histogram is dense, and also sees an image's grey levels. shallow is CorrNet's, and "
        "two_way 2WayNet's.",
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

    def make_tower(self, row_shape: Shape, objective: Objective) -> nn.Module:
        """With the sigmoid and the decoder that the objective wants. The decoder mirrors it."""
        is_image = len(row_shape) == 3
        if self.tower in ("histogram", "shallow") and not is_image:
            raise ValueError(f"--tower={self.tower} is for images. Use --tower=dense.")
        if self.tower == "two_way" and objective.bounded:
            raise ValueError(
                "--tower=two_way has no sigmoid, which this objective needs. Use "
                "--objective=two_way, or another tower."
            )
        tower = _TOWERS[self.tower](
            self,
            row_shape,
            n_outputs=self.n_components,
            sigmoid=objective.bounded,
            output_norm=self.output_norm and objective.bounded,
            dtype=jnp.dtype(self.precision),
        )
        if not objective.decodes or hasattr(tower, "decode"):
            return tower
        if is_image and isinstance(tower, ConvTower):
            return Autoencoder(tower, ConvDecoder(row_shape))
        return Autoencoder(tower, DenseDecoder(row_shape, self.hidden_units[::-1], is_image))
