"""InfoNCE and deep CCA together."""

import jax
from flax import struct

from bnn_jax.bridge.objectives.base import Encoded
from bnn_jax.bridge.objectives.dcca import DCCA
from bnn_jax.bridge.objectives.infonce import InfoNCE


@struct.dataclass
class InfoNCEWithDCCA(InfoNCE):
    """InfoNCE alone leaves outputs unused; the mean canonical correlation puts them all to work."""

    correlation_weight: float = 2.0

    def __call__(self, batch: Encoded) -> jax.Array:
        n_outputs = batch.outputs[0].shape[1]
        return super().__call__(batch) + self.correlation_weight * DCCA()(batch) / n_outputs
