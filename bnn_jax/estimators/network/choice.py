"""The source of the components and its encoders, as held-out rows choose them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnn_jax.bridge.early_stopping import Variables
from bnn_jax.bridge.state import Towers
from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.settings import Locality
from bnn_jax.estimators.inputs import Inputs
from bnn_jax.estimators.network import held_out
from bnn_jax.estimators.network.closed_form import closed_form
from bnn_jax.estimators.network.encoder import Encoder
from bnn_jax.estimators.network.folds import Fold, sampled_fold, try_sources
from bnn_jax.estimators.network.head import SOURCES
from bnn_jax.estimators.network.plan import Plan, make_plan
from bnn_jax.estimators.network.scaling import learn_scaling, training_view
from bnn_jax.estimators.network.settings import NetworkSettings
from bnn_jax.estimators.network.trainer import Trainer
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.links.splits import Part

Encoders = list[Encoder]  # one for each view


class Choice(NamedTuple):
    source: str
    encoders: Encoders  # for all rows
    folds: list[held_out.HeldOut]  # of the source
    tried: dict[str, np.ndarray]  # held-out correlations, by source
    locality: Locality
    epochs: int = 0


def choose(
    settings: NetworkSettings,
    inputs: Inputs,
    shapes: Sequence[tuple[int, ...]],
    data: Dataset,
    towers: Towers,
) -> Choice:
    plan = make_plan(settings, data)
    folds = [sampled_fold(settings.seed, data, *split) for split in plan.splits]
    linear, locality = _linear_encoders(settings, inputs, shapes, data, plan)
    tried = {}
    if plan.trains:
        scaled = zip(inputs.views, linear[0], strict=True)
        views = [training_view(x, e.scaling, e.row_shape) for x, e in scaled]
        own_locality = locality if settings.locality == "auto" else settings.locality
        trainer = Trainer(settings, data, views, towers, own_locality)
        choice = _choose_with_towers(trainer, plan, folds, linear)
        if choice.epochs:
            return choice
        tried = choice.tried
    trials = [
        try_sources(["closed_form"], encoders, data, fold, settings.n_components)["closed_form"]
        for encoders, fold in zip(linear[1:], folds, strict=True)
    ]
    if trials and not tried:
        tried = {"closed_form": held_out.correlations(trials)}
    return Choice("closed_form", linear[0], trials, tried, locality)


def _linear_encoders(
    settings: NetworkSettings,
    inputs: Inputs,
    shapes: Sequence[tuple[int, ...]],
    data: Dataset,
    plan: Plan,
) -> tuple[list[Encoders], Locality]:
    """For all rows and then for each fold; and the closed form's locality."""
    parts = [_whole(data), *(train for train, _ in plan.splits)]
    found = closed_form(settings.linear, inputs, parts) if plan.solves else None
    weights = [[np.zeros((x.shape[1], 0)) for x in inputs.views]] * len(parts)
    if found and settings.wants_closed_form:
        weights = found.weights
    scalings = [learn_scaling(x, shape) for x, shape in zip(inputs.views, shapes, strict=True)]
    encoders = [
        [
            Encoder(tuple(shape), scaling, divide_or_zero(own, scaling.gain[:, None]))
            for shape, scaling, own in zip(shapes, scalings, by_view, strict=True)
        ]
        for by_view in weights
    ]
    return encoders, found.locality if found else None


def _choose_with_towers(
    trainer: Trainer, plan: Plan, folds: Sequence[Fold], linear: Sequence[Encoders]
) -> Choice:
    """With no epochs, if the towers lost on the first fold and there are more for the winner."""
    settings, data = trainer.settings, trainer.data

    def with_towers(encoders: Encoders, variables: Variables) -> Encoders:
        return [
            encoder._replace(tower=tower, variables=own)
            for encoder, tower, own in zip(encoders, trainer.towers, variables, strict=True)
        ]

    def attempt(sources: Sequence[str], variables: Variables) -> dict[str, held_out.HeldOut]:
        encoders = with_towers(linear[1], variables)
        return try_sources(sources, encoders, data, folds[0], settings.n_components)

    def measure(variables: Variables) -> float:
        return held_out.strength(held_out.correlations([attempt(["towers"], variables)["towers"]]))

    epochs = None if settings.epochs == "auto" else settings.epochs
    source, trials = "towers", {}
    if folds:
        variables, epochs = trainer.train(plan.splits[0][0], epochs, measure)
        trials = attempt(SOURCES if linear[0][0].linear.size else [source], variables)
        source = held_out.best_source(trials) if len(trials) > 1 else source
    tried = {name: held_out.correlations([trial]) for name, trial in trials.items()}
    if source == "closed_form" and len(folds) > 1:
        return Choice(source, linear[0], [], tried, None)
    if plan.refits:
        variables, epochs = trainer.train(_whole(data), epochs)
    encoders, own = with_towers(linear[0], variables), [trials[source]] if trials else []
    return Choice(source, encoders, own, tried, trainer.locality, epochs or 0)


def _whole(data: Dataset) -> Part:
    return Part([np.arange(n) for n in data.n_rows], data.graph)
