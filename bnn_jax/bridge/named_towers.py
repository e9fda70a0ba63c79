"""The towers that flags, `BridgeNetwork` and model files know by name."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import flax.linen as nn

from bnn_jax.bridge.histogram import HistogramTower
from bnn_jax.bridge.tied import ShallowTower, TwoWayTower
from bnn_jax.bridge.towers import ConvTower, DenseTower


class Kind(NamedTuple):
    """`build` is a module's class, or a function that gives a module."""

    build: Callable[..., nn.Module]
    about: str
    needs_pixels: bool = False  # images with values from 0 to 1
    has_sigmoid: bool = True  # or takes the setting `sigmoid`
    settings: tuple[str, ...] = ()  # that a function takes as `**settings`

    def takes(self, setting: str) -> bool:
        return setting in self.settings or setting in inspect.signature(self.build).parameters


def _conv(row_shape: tuple[int, ...], padding: str = "auto", **settings: Any) -> nn.Module:
    valid = ConvTower(**settings)
    pad = padding == "same" or (padding == "auto" and not valid.fits(row_shape))
    return valid.clone(padding="SAME") if pad else valid


def _wide(hidden_units: tuple[int, ...] = DenseTower.hidden_units, **settings: Any) -> nn.Module:
    return ConvTower(stride=2, padding="SAME", hidden_units=hidden_units, **settings)


def _histogram(**settings: Any) -> nn.Module:
    return HistogramTower(DenseTower(**settings))


_OUTPUT = ("n_outputs", "sigmoid", "output_norm", "dtype")
_DENSE = (*_OUTPUT, "hidden_units", "dropout")

TOWERS = {
    "conv": Kind(_conv, "the paper's convolutions", settings=(*_OUTPUT, "filters")),
    "dense": Kind(DenseTower, "the paper's dense layers"),
    "wide": Kind(_wide, "convolutions of stride 2, then dense", settings=(*_DENSE, "filters")),
    "histogram": Kind(_histogram, "dense, with grey levels", needs_pixels=True, settings=_DENSE),
    "shallow": Kind(ShallowTower, "CorrNet's", needs_pixels=True),
    "two_way": Kind(TwoWayTower, "2WayNet's", has_sigmoid=False),
}


def named_tower(name: str, **offered: Any) -> nn.Module:
    """It is given the settings that it takes, from `row_shape`, `n_outputs`, `sigmoid` and more."""
    kind = TOWERS[name]
    if offered["sigmoid"] and not kind.has_sigmoid:
        raise ValueError(
            f"The tower {name} has no sigmoid, which this objective needs. Change one of them."
        )
    return kind.build(**{setting: x for setting, x in offered.items() if kind.takes(setting)})
