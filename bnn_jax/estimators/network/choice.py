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
from bnn_jax.estimators.network.scaling import Scaling, is_mostly_zero, learn_scaling, training_view
from bnn_jax.estimators.network.settings import NetworkSettings
from bnn_jax.estimators.network.trainer import Trainer
from bnn_jax.linalg.arrays import Matrix, divide_or_zero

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
    weights, locality = _linear_weights(settings, inputs, data, plan)
    own_locality = locality if settings.locality == "auto" else settings.locality
    seen = _seen_rows(data, inputs, locality is not None or own_locality is not None)
    scalings = [learn_scaling(x, shape) for x, shape in zip(seen, shapes, strict=True)]
    linear = [_linear_encoders(shapes, scalings, by_view) for by_view in weights]
    tried = {}
    if plan.trains:
        views = [
            training_view(x, scaling, shape, is_mostly_zero(own, shape))
            for x, own, scaling, shape in zip(inputs.views, seen, scalings, shapes, strict=True)
        ]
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


def _linear_weights(
    settings: NetworkSettings, inputs: Inputs, data: Dataset, plan: Plan
) -> tuple[list[list[np.ndarray]], Locality]:
    """For all rows and then for each fold; and the closed form's locality."""
    parts = [data.whole, *(train for train, _ in plan.splits)]
    found = closed_form(settings.linear, inputs, parts) if plan.solves else None
    weights = [[np.zeros((x.shape[1], 0)) for x in inputs.views]] * len(parts)
    if found and settings.wants_closed_form:
        weights = found.weights
    return weights, found.locality if found else None


def _linear_encoders(
    shapes: Sequence[tuple[int, ...]], scalings: Sequence[Scaling], weights: Sequence[np.ndarray]
) -> Encoders:
    return [
        Encoder(tuple(shape), scaling, divide_or_zero(own, scaling.gain[:, None]))
        for shape, scaling, own in zip(shapes, scalings, weights, strict=True)
    ]


def _seen_rows(data: Dataset, inputs: Inputs, has_locality: bool) -> list[Matrix]:
    """Rows that nothing is learnt from may be placeholders, and have no say in the scaling.

    Locality reaches rows without links, and links within a view also pair each row with itself.
    """
    return [
        x if has_locality or (d, d) in data.graph or degrees.all() else x[np.flatnonzero(degrees)]
        for d, (x, degrees) in enumerate(zip(inputs.views, data.degrees, strict=True))
    ]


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
        variables, epochs = trainer.train(data.whole, epochs)
    encoders, own = with_towers(linear[0], variables), [trials[source]] if trials else []
    return Choice(source, encoders, own, tried, trainer.locality, epochs or 0)
