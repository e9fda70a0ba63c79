"""The names under which a bridge network is stored. They are part of the file format."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from bnn_jax.bridge.decoders import Autoencoder, DenseDecoder
from bnn_jax.bridge.named_towers import TOWERS
from bnn_jax.bridge.objectives import OBJECTIVES, Objective
from bnn_jax.bridge.state import abstract_call
from bnn_jax.bridge.towers import ConvTower
from bnn_jax.estimators import linear_file
from bnn_jax.estimators.network.encoder import Encoder
from bnn_jax.estimators.network.evidence import TERMS, Rho
from bnn_jax.estimators.network.model import Network
from bnn_jax.estimators.network.scaling import Scaling
from bnn_jax.estimators.network.settings import objective_name
from bnn_jax.estimators.network.towers import tower_per_view

# A file only ever selects from this table.
_MODULES: dict[str, Any] = {
    **{name: kind.build for name, kind in TOWERS.items() if isinstance(kind.build, type)},
    "conv": ConvTower,
    "autoencoder": Autoencoder,
    "dense_decoder": DenseDecoder,
}
_CHOICES = ("source", "objective", "epochs")


def encode(network: Network) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    header, arrays = linear_file.encode(network.head)
    for d, encoder in enumerate(network.encoders):
        own = {**encoder.scaling._asdict(), "linear": encoder.linear}
        own |= {"ranking": network.rankings[d], "tower": encoder.variables or {}}
        own["closed_form"] = np.stack([*network.linear[d], network.rho.linear])
        arrays |= {f"encoders.{d}.{name}": x for name, x in flatten_dict(own, sep="/").items()}
    arrays |= {f"calibrations.{d}.{e}": x for (d, e), x in network.calibrations.items()}
    header |= {name: getattr(network, name) for name in _CHOICES}
    header["row_shapes"] = [encoder.row_shape for encoder in network.encoders]
    header["towers"] = [_describe(encoder.tower) for encoder in network.encoders]
    header["calibrations"] = list(network.calibrations)
    return header, arrays


def decode(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray], towers: Any) -> Network:
    encoders, linear, rankings = [], [], []
    given = tower_per_view("auto" if towers is None else towers, len(header["towers"]))
    for d, (shape, stored) in enumerate(zip(header["row_shapes"], header["towers"], strict=True)):
        prefix = f"encoders.{d}."
        flat = {
            name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)
        }
        own = unflatten_dict(flat, sep="/")
        tower, variables = _build(stored), own.get("tower", {})
        if stored and tower is None:
            tower = _checked_own_tower(given[d], stored["own"], tuple(shape), variables, d)
        scaling = Scaling(own["shift"], own["gain"])
        encoders.append(Encoder(tuple(shape), scaling, own["linear"], tower, variables))
        # The first files had no last term, and so no place for its weight.
        shift, gain, linear_rho = own.get("closed_form", np.zeros((3, 0)))
        linear.append(Scaling(shift, gain))
        rankings.append(np.pad(own["ranking"], [(0, 0), (0, len(TERMS) - own["ranking"].shape[1])]))
    calibrations = {}
    for d, e in header["calibrations"]:
        *slopes, intercept = arrays[f"calibrations.{d}.{e}"]
        calibrations[d, e] = np.r_[slopes, np.zeros(len(TERMS) - len(slopes)), intercept]
    head, choices = linear_file.decode(header, arrays), (header[name] for name in _CHOICES)
    rho = Rho(head.ranking.value.reliabilities, linear_rho)
    return Network(encoders, head, linear, rho, rankings, calibrations, *choices)


def encode_params(params: dict[str, Any]) -> dict[str, Any]:
    objective = params["objective"]
    if isinstance(objective, Objective):
        name = objective_name(objective)
        is_built_in = OBJECTIVES.get(name) is type(objective)
        objective = [name, vars(objective)] if is_built_in else f"your own {name}"
    return params | {"objective": objective, "tower": _describe(params["tower"])}


def decode_params(params: dict[str, Any], towers: Any) -> dict[str, Any]:
    objective = params["objective"]
    if isinstance(objective, list):
        objective = OBJECTIVES[objective[0]](**objective[1])
    tower = _build(params["tower"]) if towers is None else towers
    return params | {"objective": objective, "tower": tower}


def _describe(value: Any) -> Any:
    """As JSON. A module is its kind and fields, or if any part is the user's own, its name."""
    if isinstance(value, list | tuple):
        return [_describe(item) for item in value]
    if not isinstance(value, nn.Module):
        return np.dtype(value).name if isinstance(value, type | np.dtype) else value
    kind = next((kind for kind, module in _MODULES.items() if type(value) is module), None)
    names = [f.name for f in dataclasses.fields(value) if f.name not in ("parent", "name")]
    fields = {name: _describe(getattr(value, name)) for name in names} if kind else {}
    if kind is None or any(isinstance(field, dict) and "own" in field for field in fields.values()):
        return {"own": type(value).__name__}
    return {"kind": kind, "fields": fields}


def _build(value: Any) -> Any:
    """Undoes `_describe`, with None for a user's own module."""
    if isinstance(value, list):
        return tuple(map(_build, value))
    if not isinstance(value, dict):
        return value
    if "own" in value:
        return None
    return _MODULES[value["kind"]](**{name: _build(x) for name, x in value["fields"].items()})


def _checked_own_tower(
    tower: Any, name: str, row_shape: tuple[int, ...], variables: Any, view: int
) -> nn.Module:
    if not isinstance(tower, nn.Module):
        raise ValueError(
            f"View {view} was fitted with a tower of your own, {name}, and a model file holds no "
            "code. Call load(path, towers=...) with what `tower` was."
        )
    needed, stored = (
        flatten_dict(jax.tree.map(np.shape, dict(tree)))
        for tree in (abstract_call(tower, row_shape)[1], variables)
    )
    if needed != stored:
        raise ValueError(
            f"The weights of view {view} are those of a {name}, and do not fit this "
            f"{type(tower).__name__}. Build the tower with the arguments that it had in fit."
        )
    return tower
