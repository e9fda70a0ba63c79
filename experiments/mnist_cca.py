"""Tables 1 and 2 and Figure 4 of the bridge paper: matching and correlating image halves."""

import dataclasses

from experiments.bridge_runs import train_runs
from experiments.halves import DATA_FLAGS, HalvesFlags, load_halves
from experiments.harness import Experiment, main
from experiments.pair_tables import METRICS, check, evaluate


@dataclasses.dataclass(frozen=True)
class Config(HalvesFlags):
    """Trains the bridge network on the left and right halves of images, and scores pair matching
    and correlation on the test images. With no flags it runs the demo, quick.cfg.
    """


EXPERIMENT = Experiment(
    "mnist_cca", Config, load_halves, train_runs(evaluate), DATA_FLAGS, check, METRICS
)

if __name__ == "__main__":
    main(EXPERIMENT)
