"""Fitting a bridge network: every choice is made on held-out rows, then all rows are fitted."""

from collections.abc import Sequence

import numpy as np

from bnn_jax.bridge.early_stopping import Variables
from bnn_jax.cdmca.correlations import link_products, mean_correlations
from bnn_jax.cdmca.dataset import Dataset, scaled_dataset
from bnn_jax.cdmca.model import Model
from bnn_jax.cdmca.settings import Locality
from bnn_jax.estimators.inputs import Inputs
from bnn_jax.estimators.network import held_out
from bnn_jax.estimators.network.calibration import calibrate
from bnn_jax.estimators.network.closed_form import closed_form
from bnn_jax.estimators.network.description import predictors, view_model
from bnn_jax.estimators.network.encoder import Encoder
from bnn_jax.estimators.network.folds import Fold, sampled_fold, try_sources
from bnn_jax.estimators.network.head import SOURCES, fit_heads
from bnn_jax.estimators.network.model import Network
from bnn_jax.estimators.network.plan import Plan, make_plan
from bnn_jax.estimators.network.ranking import ranking_weights
from bnn_jax.estimators.network.scaling import learn_scaling, training_view
from bnn_jax.estimators.network.settings import NetworkSettings, objective_name
from bnn_jax.estimators.network.towers import choose_towers, tower_per_view
from bnn_jax.estimators.network.trainer import Trainer
from bnn_jax.linalg.arrays import divide_or_zero
from bnn_jax.links.splits import Part

Encoders = list[Encoder]  # one for each view


def fit(settings: NetworkSettings, inputs: Inputs, shapes: Sequence[tuple[int, ...]]) -> Network:
    """`inputs` holds flat rows, and `shapes` the shape of one row of each view."""
    data, objective = scaled_dataset(*inputs, "range"), settings.config(inputs.graph).objective
    given = tower_per_view(settings.tower, len(shapes))
    towers = choose_towers(given, shapes, data.catalogues, settings.n_components, objective)
    plan = make_plan(settings, data)
    folds = [sampled_fold(settings.seed, data, *split) for split in plan.splits]
    (final, *by_fold), locality = _linear_encoders(settings, inputs, shapes, data, plan)
    sources: Sequence[str] = SOURCES[:1]
    epochs = 0
    if plan.trains:
        views = [
            training_view(x, e.scaling, e.row_shape)
            for x, e in zip(inputs.views, final, strict=True)
        ]
        trainer = Trainer(settings, data, views, towers, locality)
        sources = SOURCES if final[0].linear.size and folds else ("towers",)
        (final, *by_fold), epochs = _trained_encoders(trainer, plan, folds, [final, *by_fold])

    trials = [
        try_sources(sources, encoders, data, fold, settings.n_components)
        for encoders, fold in zip(by_fold, folds, strict=True)
    ]
    tried = {source: [trial[source] for trial in trials] for source in sources if trials}
    source = held_out.best_source(tried) if tried else sources[0]
    head = _fit_head(settings, data, final, source, tried, locality)
    grids, rho = list(held_out.grids(settings.seed, tried.get(source, []))), head.reliabilities
    rankings = [ranking_weights(grids, rho, view) for view in range(len(shapes))]
    calibrations = {
        pair: calibrate(settings.seed, [grid for grid in grids if grid.views == pair], rho)
        for pair in sorted({grid.views for grid in grids})
    }
    return Network(final, head, rankings, calibrations, source, objective_name(objective), epochs)


def _linear_encoders(
    settings: NetworkSettings,
    inputs: Inputs,
    shapes: Sequence[tuple[int, ...]],
    data: Dataset,
    plan: Plan,
) -> tuple[list[Encoders], Locality]:
    """For all rows and then for each fold; and the locality with which towers are to train."""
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
    if settings.locality == "auto" or not plan.trains:
        return encoders, found.locality if found else None
    return encoders, settings.locality


def _trained_encoders(
    trainer: Trainer, plan: Plan, folds: Sequence[Fold], linear: Sequence[Encoders]
) -> tuple[list[Encoders], int]:
    """For all rows and then for the one fold, if there is one; and the number of epochs."""
    settings, data = trainer.settings, trainer.data

    def with_towers(encoders: Encoders, variables: Variables) -> Encoders:
        return [
            encoder._replace(tower=tower, variables=own)
            for encoder, tower, own in zip(encoders, trainer.towers, variables, strict=True)
        ]

    def measure(variables: Variables) -> float:
        encoders = with_towers(linear[1], variables)
        tried = try_sources(["towers"], encoders, data, folds[0], settings.n_components)
        return held_out.strength([tried["towers"]])

    epochs, by_fold = None if settings.epochs == "auto" else settings.epochs, []
    if folds:
        variables, epochs = trainer.train(plan.splits[0][0], epochs, measure)
        by_fold.append(with_towers(linear[1], variables))
    if plan.refits:
        variables, epochs = trainer.train(_whole(data), epochs)
    return [with_towers(linear[0], variables), *by_fold], epochs or 0


def _fit_head(
    settings: NetworkSettings,
    data: Dataset,
    encoders: Encoders,
    source: str,
    tried: dict[str, list[held_out.HeldOut]],
    locality: Locality,
) -> Model:
    views, n_linear = [table.values for table in data.tables], encoders[0].linear.shape[1]
    features = [encoder.features(x) for encoder, x in zip(encoders, views, strict=True)]
    heads = fit_heads(source, features, data.graph, n_linear, settings.n_components)
    embeddings = [(x - head.mean) @ head.weights for x, head in zip(features, heads, strict=True)]
    correlations = mean_correlations(link_products(data.graph, embeddings))
    rho = {name: held_out.correlations(folds) for name, folds in tried.items()}
    return Model(
        [view_model(*own) for own in zip(views, heads, embeddings, data.degrees, strict=True)],
        predictors(views, embeddings, data.graph),
        eigenvalues=correlations,
        correlations=correlations,
        reliabilities=held_out.reliabilities(rho[source] if rho else correlations),
        shrinkage=(),
        locality=locality,
        search=[{"source": name, "held_out": float(own.sum())} for name, own in rho.items()],
    )


def _whole(data: Dataset) -> Part:
    return Part([np.arange(n) for n in data.n_rows], data.graph)
