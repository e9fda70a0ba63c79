"""The methods that `experiments.baselines` compares, each as flags, with its published figures."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Method(NamedTuple):
    """`flags` are those of `mnist_cca`; with none, the method is solved in closed form.

    `published` is from Tables 2 and 3 of the bridge paper, on MNIST.
    """

    flags: Mapping[str, Any] | None = None
    published: tuple[float | None, float | None, float | None] = (None, None, None)
    shares_tower: bool = False


_DENSE = {"tower": "dense", "hidden_units": (512, 512), "learning_rate": 0.01, "weight_decay": 0.1}
_SHALLOW = {"tower": "shallow", "learning_rate": 0.02, "weight_decay": 0.0}
_TWO_WAY = {"tower": "two_way", "hidden_units": (392,), "learning_rate": 0.003, "weight_decay": 0.1}
_PAPER = {"tower": "conv", "output_norm": False, "alpha": 2.0, "learning_rate": 0.005}

METHODS = {
    "cca": Method(None, (28.0, 0.6573, 0.6544)),
    "rcca": Method(None, (44.5, None, None)),
    "dcca": Method(_DENSE | {"objective": "dcca"}, (39.7, 0.6810, 0.7571)),
    "dccae": Method(_DENSE | {"objective": "dccae"}, (25.34, None, None)),
    "mae": Method(_SHALLOW | {"objective": "mae"}, (None, 0.6414, 0.6888)),
    "corrnet": Method(_SHALLOW | {"objective": "corrnet"}, (48.07, 0.7705, 0.7881)),
    "two_way": Method(_TWO_WAY | {"objective": "two_way"}, (49.15, None, None)),
    "siamese": Method(_DENSE | {"objective": "contrastive"}, shares_tower=True),
    "infonce": Method(_DENSE | {"objective": "infonce"}),
    "dcca_ey": Method(_DENSE | {"objective": "dcca_ey"}),
    # Its published transfer is with same-label positives, which is `mnist_transfer`.
    "bridge": Method(_PAPER, (49.32, None, None)),
}
