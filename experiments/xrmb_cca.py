"""Tables 1 and 2 of the bridge paper on sound and articulation, with 1-D towers."""

import dataclasses
from pathlib import Path
from typing import Literal

import numpy as np
from sklearn.preprocessing import StandardScaler

from bnn_jax.data.images import validation_split
from bnn_jax.data.mfeat import load_mfeat
from bnn_jax.data.xrmb import Frames, load_xrmb
from experiments.bridge_flags import BridgeFlags
from experiments.bridge_runs import train_runs
from experiments.harness import Experiment, flag, main
from experiments.pair_tables import METRICS, check, evaluate
from experiments.two_views import TwoViews


@dataclasses.dataclass(frozen=True)
class Config(BridgeFlags):
    """Trains the bridge network on two views of 1-D signals, and scores pair matching and
    correlation on the test frames. The data is not shipped: run it without --data_dir for where to
    get it.
    """

    dataset: Literal["xrmb", "mfeat"] = flag(
        "xrmb", "mfeat stands in for XRMB, with its profile correlations and Fourier coefficients."
    )
    data_dir: Path | None = flag(None, "The folder with the data set's files.", role="means")
    n_components: int = flag(112, "The size of the common space.", at_least=1, at_most=4096)


def load(config: Config) -> TwoViews:
    """Columns are standardised, by the frames that are trained on."""
    frames = load_xrmb(config.data_dir) if config.dataset == "xrmb" else _mfeat(config.data_dir)
    scalers = [StandardScaler().fit(view) for view in frames.train]
    fitted, held_out, test = (
        [scaler.transform(x).astype(np.float32) for scaler, x in zip(scalers, part, strict=True)]
        for part in frames
    )
    train = [np.concatenate(parts) for parts in zip(fitted, held_out, strict=True)]
    fit_rows, validation_rows = np.split(np.arange(len(train[0])), [len(fitted[0])])
    return TwoViews(train, test, fit_rows, validation_rows)


def _mfeat(folder: Path | None) -> Frames:
    if folder is None:
        raise ValueError("--dataset=mfeat needs --data_dir, the folder with mfeat-fac.csv.")
    views, _ = load_mfeat(folder, ("fac", "fou"))
    is_test = np.arange(len(views[0])) % 5 == 4
    rest = np.flatnonzero(~is_test)
    parts = [*(rest[rows] for rows in validation_split(len(rest))), is_test]
    return Frames(*([view[rows] for view in views] for rows in parts))


EXPERIMENT = Experiment(
    "xrmb_cca", Config, load, train_runs(evaluate), ("dataset", "data_dir"), check, METRICS
)

if __name__ == "__main__":
    main(EXPERIMENT)
