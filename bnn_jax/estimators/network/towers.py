"""The tower that fits each view."""

import inspect
import math
from collections.abc import Collection, Sequence
from typing import Any

import flax.linen as nn

from bnn_jax.bridge.decoders import Autoencoder, DenseDecoder
from bnn_jax.bridge.named_towers import TOWERS, named_tower
from bnn_jax.bridge.objectives import Objective
from bnn_jax.bridge.state import abstract_call
from bnn_jax.bridge.towers import ConvTower, DenseTower

_FEWEST_OUTPUTS = 64  # a narrow space trains badly, so few components are picked from a wider one
_HIDDEN_UNITS, _NARROW_HIDDEN_UNITS = (256,), (128, 128)
_NARROW_COLUMNS = 32
_DROPOUT = 0.2
_FILTERS, _LAST_SIDE = (32, 64), 8


def tower_per_view(tower: Any, n_views: int) -> list[Any]:
    given = list(tower) if isinstance(tower, list | tuple) else [tower] * n_views
    if len(given) != n_views:
        raise ValueError(f"tower has {len(given)} entries for {n_views} views. Give one each.")
    # Rows are standardised, so they are no longer pixels.
    names = ("auto", *(name for name, kind in TOWERS.items() if not kind.needs_pixels))
    for d, own in enumerate(given):
        if not isinstance(own, nn.Module) and own not in names:
            raise ValueError(
                f"The tower of view {d} is one of {names} or a Flax module, not {own!r}."
            )
    return given


def choose_towers(
    given: Sequence[Any],
    row_shapes: Sequence[tuple[int, ...]],
    catalogues: Collection[int],
    n_components: int,
    objective: Objective,
) -> tuple[nn.Module, ...]:
    """Beside a user's tower, the built-in ones take its number of outputs."""
    sizes = [
        output_size(own, shape, d)
        for d, (own, shape) in enumerate(zip(given, row_shapes, strict=True))
        if isinstance(own, nn.Module)
    ]
    n_outputs = sizes[0] if sizes else max(n_components, _FEWEST_OUTPUTS)
    if n_outputs < n_components:
        raise ValueError(
            f"n_components={n_components} is more than the towers' {n_outputs} outputs. "
            f"Set n_components={n_outputs}, or widen the towers."
        )

    def built_in(d: int) -> nn.Module:
        shape = row_shapes[d]
        if given[d] not in ("auto", "dense", "conv"):
            offered = {"n_outputs": n_outputs, "sigmoid": objective.bounded}
            tower = named_tower(given[d], row_shape=tuple(shape), **offered)
        elif given[d] == "conv" or (given[d] == "auto" and len(shape) > 1):
            tower = _conv_tower(d, shape, n_outputs, objective.bounded)
        elif d in catalogues:  # a bare identity needs only a vector of its own
            tower = DenseTower(n_outputs, (), sigmoid=objective.bounded)
        else:
            hidden = _NARROW_HIDDEN_UNITS if is_narrow(shape) else _HIDDEN_UNITS
            dropout = 0.0 if is_narrow(shape) else _DROPOUT
            tower = DenseTower(n_outputs, hidden, dropout=dropout, sigmoid=objective.bounded)
        lacks_decoder = objective.decodes and not hasattr(tower, "decode")
        return Autoencoder(tower, DenseDecoder(shape)) if lacks_decoder else tower

    return tuple(own if isinstance(own, nn.Module) else built_in(d) for d, own in enumerate(given))


def is_narrow(row_shape: tuple[int, ...]) -> bool:
    return math.prod(row_shape) < _NARROW_COLUMNS


def output_size(tower: nn.Module, row_shape: tuple[int, ...], view: int) -> int:
    try:
        inspect.signature(tower.__call__).bind("x", train=False)
    except TypeError as error:
        raise ValueError(
            f"The tower of view {view} is called as tower(x, train=...), which fails: {error}. "
            "Define __call__(self, x, *, train)."
        ) from error
    output, _ = abstract_call(tower, row_shape)
    if output.ndim != 2:
        raise ValueError(
            f"The tower of view {view} gives rows of shape {output.shape[1:]}. End it in a vector."
        )
    return output.shape[1]


def _conv_tower(view: int, shape: tuple[int, ...], n_outputs: int, sigmoid: bool) -> nn.Module:
    """Each convolution halves the sides, until few enough places are left for a dense layer."""
    if len(shape) > 3:
        raise ValueError(
            f"View {view} has rows of shape {shape}, but convolutions take (length, channels) or "
            '(height, width, channels). Reshape it, or use tower="dense" or your own.'
        )
    is_image = len(shape) == 3
    side = max(shape[:2]) if is_image else shape[0]
    depth = max(2, math.ceil(math.log2(side / _LAST_SIDE)))
    return ConvTower(
        n_outputs,
        filters=_FILTERS[:1] + _FILTERS[1:] * (depth - 1),
        kernel_size=3 if is_image else 5,
        stride=2,
        padding="SAME",
        hidden_units=_HIDDEN_UNITS,
        dropout=_DROPOUT,
        sigmoid=sigmoid,
    )
