"""What training minimises: one small file for each method, and its name here."""

from bnn_jax.bridge.objectives.base import Encoded, NegativeWeights, Objective
from bnn_jax.bridge.objectives.bridge import BridgeLoss, BridgeReconstruction
from bnn_jax.bridge.objectives.contrastive import Contrastive
from bnn_jax.bridge.objectives.corrnet import CorrNet, MultimodalAutoencoder
from bnn_jax.bridge.objectives.dcca import DCCA, DCCAE
from bnn_jax.bridge.objectives.eckart_young import EckartYoung
from bnn_jax.bridge.objectives.infonce import InfoNCE
from bnn_jax.bridge.objectives.infonce_dcca import InfoNCEWithDCCA
from bnn_jax.bridge.objectives.two_way import TwoWay

OBJECTIVES: dict[str, type[Objective]] = {
    "bridge": BridgeLoss,
    "bridge_reconstruction": BridgeReconstruction,
    "contrastive": Contrastive,
    "corrnet": CorrNet,
    "dcca": DCCA,
    "dcca_ey": EckartYoung,
    "dccae": DCCAE,
    "infonce": InfoNCE,
    "infonce_dcca": InfoNCEWithDCCA,
    "mae": MultimodalAutoencoder,
    "two_way": TwoWay,
}
__all__ = ["OBJECTIVES", "BridgeLoss", "Encoded", "NegativeWeights", "Objective"]
