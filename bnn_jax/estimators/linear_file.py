"""The names under which a linear model is stored. They are part of the file format."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bnn_jax.cdmca.deferred import Deferred
from bnn_jax.cdmca.model import Model, Ranking, Regression, ViewModel
from bnn_jax.cdmca.priors import Priors

_MODEL_ARRAYS = ("eigenvalues", "correlations")
_VIEW_ARRAYS = ("mean", "weights", "deviations", "loadings")
_REGRESSION_ARRAYS = ("coefficients", "intercept")
_PRIOR_ARRAYS = ("fingerprints", "priors")


def encode(model: Model) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    def named(prefix: str, owner: Any, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        return {prefix + name: getattr(owner, name) for name in names}

    reliabilities, rules = model.ranking.value
    arrays = named("", model, _MODEL_ARRAYS) | {"reliabilities": reliabilities}
    for d, view in enumerate(model.views):
        arrays |= named(f"views.{d}.", view, _VIEW_ARRAYS)
        arrays |= named(f"views.{d}.", view.priors, _PRIOR_ARRAYS)
        arrays |= named(f"views.{d}.decoder.", view.decoder, _REGRESSION_ARRAYS)
    for (d, e), regression in model.predictors.items():
        arrays |= named(f"predictors.{d}.{e}.", regression, _REGRESSION_ARRAYS)
    header = {
        "shrinkage": model.shrinkage,
        "locality": model.locality,
        "search": model.search,
        "rules": rules,
        "predictors": list(model.predictors),
    }
    return header, arrays


def decode(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
    def named(prefix: str, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        return {name: arrays[prefix + name] for name in names}

    views = [
        ViewModel(
            **named(f"views.{d}.", _VIEW_ARRAYS),
            priors=Priors(**named(f"views.{d}.", _PRIOR_ARRAYS)),
            decoder=Regression(**named(f"views.{d}.decoder.", _REGRESSION_ARRAYS)),
        )
        for d in range(len(header["rules"]))
    ]
    return Model(
        **named("", _MODEL_ARRAYS),
        views=views,
        ranking=Deferred(Ranking(arrays["reliabilities"], header["rules"])),
        predictors={
            (d, e): Regression(**named(f"predictors.{d}.{e}.", _REGRESSION_ARRAYS))
            for d, e in header["predictors"]
        },
        shrinkage=tuple(header["shrinkage"]),
        locality=header["locality"],
        search=header["search"],
    )
