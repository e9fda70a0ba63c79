"""What every experiment shares: flags, sweeps, the workdir and the summary."""

from bnn_jax.flags.typed import flag
from experiments.harness.experiment import Experiment, Metric, Outcome, Run, one_by_one
from experiments.harness.runner import main

__all__ = ["Experiment", "Metric", "Outcome", "Run", "flag", "main", "one_by_one"]
