"""A common space for several views of the same things."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Imported on first use, so that `import bnn_jax` does not wait for JAX and scikit-learn.
_HOMES = {
    "AlignedViews": "bnn_jax.estimators.inputs",
    "BridgeNetwork": "bnn_jax.estimators.bridge",
    "CCA": "bnn_jax.estimators.cca",
    "CDMCA": "bnn_jax.estimators.cdmca",
    "ModelFileError": "bnn_jax.estimators.model_file",
    "load": "bnn_jax.estimators.loading",
    "same_label": "bnn_jax.links.labels",
    "split_rows": "bnn_jax.estimators.splitting",
    "with_relations": "bnn_jax.links.relations",
}
__all__ = [
    "CCA",
    "CDMCA",
    "AlignedViews",
    "BridgeNetwork",
    "ModelFileError",
    "load",
    "same_label",
    "split_rows",
    "with_relations",
]

if TYPE_CHECKING:
    from bnn_jax.estimators.bridge import BridgeNetwork
    from bnn_jax.estimators.cca import CCA
    from bnn_jax.estimators.cdmca import CDMCA
    from bnn_jax.estimators.inputs import AlignedViews
    from bnn_jax.estimators.loading import load
    from bnn_jax.estimators.model_file import ModelFileError
    from bnn_jax.estimators.splitting import split_rows
    from bnn_jax.links.labels import same_label
    from bnn_jax.links.relations import with_relations


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
