"""Fitting a bridge network: every choice is made on held-out rows, then all rows are fitted."""

from collections.abc import Sequence

import numpy as np

from bnn_jax.cdmca.correlations import link_products, mean_correlations
from bnn_jax.cdmca.dataset import Dataset, scaled_dataset
from bnn_jax.cdmca.deferred import Deferred
from bnn_jax.cdmca.model import Model, Ranking
from bnn_jax.estimators.inputs import Inputs
from bnn_jax.estimators.network import held_out
from bnn_jax.estimators.network.calibration import calibrate
from bnn_jax.estimators.network.choice import Choice, choose
from bnn_jax.estimators.network.description import predictors, view_model
from bnn_jax.estimators.network.evidence import Rho
from bnn_jax.estimators.network.head import fit_heads, linear_scalings
from bnn_jax.estimators.network.model import Network
from bnn_jax.estimators.network.ranking import ranking_weights
from bnn_jax.estimators.network.settings import NetworkSettings, objective_name
from bnn_jax.estimators.network.towers import choose_towers, tower_per_view
from bnn_jax.linalg.threads import in_parallel, shared_cores


def fit(settings: NetworkSettings, inputs: Inputs, shapes: Sequence[tuple[int, ...]]) -> Network:
    """`inputs` holds flat rows, and `shapes` the shape of one row of each view."""
    data, objective = scaled_dataset(*inputs, "range"), settings.config(inputs.graph).objective
    given = tower_per_view(settings.tower, len(shapes))
    towers = choose_towers(given, shapes, data.catalogues, settings.n_components, objective)
    choice = choose(settings, inputs, shapes, data, towers)

    features = [e.features(x) for e, x in zip(choice.encoders, inputs.views, strict=True)]
    head = _fit_head(settings, data, features, choice)
    n_linear = choice.encoders[0].linear.shape[1]
    linear = linear_scalings(choice.source, features, data.graph, n_linear)
    rho = Rho(head.ranking.value.reliabilities, np.zeros(0))
    if len(linear[0].shift):
        rho = rho._replace(linear=held_out.reliabilities(choice.tried["closed_form"]))
    grids = list(held_out.grids(settings.seed, choice.folds))
    with shared_cores([]):  # these are small, however wide the views are
        rankings = list(in_parallel(lambda d: ranking_weights(grids, rho, d), range(len(shapes))))
        calibrations = {
            pair: calibrate(settings.seed, [grid for grid in grids if grid.views == pair], rho)
            for pair in sorted({grid.views for grid in grids})
        }
    chosen = choice.source, objective_name(objective), choice.epochs
    return Network(choice.encoders, head, linear, rho, rankings, calibrations, *chosen)


def _fit_head(
    settings: NetworkSettings, data: Dataset, features: Sequence[np.ndarray], choice: Choice
) -> Model:
    views, n_linear = [table.values for table in data.tables], choice.encoders[0].linear.shape[1]
    heads = fit_heads(choice.source, features, data.graph, n_linear, settings.n_components)
    embeddings = [(x - head.mean) @ head.weights for x, head in zip(features, heads, strict=True)]
    correlations = mean_correlations(link_products(data.graph, embeddings))
    rho = held_out.correlations(choice.folds) if choice.folds else correlations
    return Model(
        [view_model(*own) for own in zip(views, heads, embeddings, data.degrees, strict=True)],
        predictors(views, embeddings, data.graph),
        eigenvalues=correlations,
        correlations=correlations,
        ranking=Deferred(Ranking(held_out.reliabilities(rho), rules=[{} for _ in views])),
        shrinkage=(),
        locality=choice.locality,
        search=[{"source": name, "held_out": float(r.sum())} for name, r in choice.tried.items()],
    )
