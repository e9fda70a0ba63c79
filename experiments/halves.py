"""Image halves as two views."""

import dataclasses
from pathlib import Path

from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.problem import LinkGraph
from bnn_jax.bridge.shifts import ShiftedHalves
from bnn_jax.data.image_sources import load_images
from bnn_jax.data.images import halves, validation_split
from experiments.bridge_flags import BridgeFlags
from experiments.harness import flag
from experiments.two_views import TwoViews

DATA_FLAGS = ("dataset", "data_dir", "train_size")


@dataclasses.dataclass(frozen=True)
class ImageFlags:
    dataset: str = flag(
        "auto",
        "digits (built in), mnist (downloaded once, unless --data_dir is given) or tfds:NAME. "
        "auto is mnist with --data_dir, else digits.",
    )
    data_dir: Path | None = flag(
        None, "A folder with the four IDX files, or tensorflow-datasets' folder.", role="means"
    )
    train_size: int | None = flag(None, "Train on this many images. Default: all.", at_least=2)


@dataclasses.dataclass(frozen=True)
class HalvesFlags(ImageFlags, BridgeFlags):
    shift: int = flag(0, "Move each image by up to this many pixels.", at_least=0, at_most=64)
    shift_until: float = flag(1.0, "The share of the run that has shifts.", at_least=0, at_most=1)

    def train_config(self, graph: LinkGraph) -> TrainConfig:
        shifts = ShiftedHalves(self.shift, self.shift_until) if self.shift else None
        return dataclasses.replace(super().train_config(graph), augmentation=shifts)


def load_halves(flags: ImageFlags) -> TwoViews:
    """Holds out the validation images; `train_size` limits the rest."""
    train, test = load_images(flags.dataset, flags.data_dir)
    rest, validation = validation_split(len(train.pixels))
    if flags.train_size is not None and flags.train_size > len(rest):
        raise ValueError(
            f"--train_size={flags.train_size}, but only {len(rest)} images can be trained on."
        )
    views = halves(train.pixels), halves(test.pixels)
    return TwoViews(*views, rest[: flags.train_size], validation, train.labels, test.labels)
