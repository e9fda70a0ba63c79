"""An eight-seed sweep of the paper's network as a whole process, from start-up to the end."""

import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from experiments.benchmarks.bridge_task import SWEEP_EPOCHS, SWEEP_SEEDS
from experiments.benchmarks.case import Work, data_folder

_PROCESSES = 2


def our_sweep() -> Work:
    """The experiment as users run it, with its checkpoints, metrics and figures."""

    def call() -> list[float]:
        with tempfile.TemporaryDirectory() as workdir:
            _run_module(
                "experiments.mnist_cca",
                "--flagfile=mnist_paper.cfg",
                f"--data_dir={data_folder('mnist')}",
                f"--seeds={','.join(map(str, SWEEP_SEEDS))}",
                f"--epochs={SWEEP_EPOCHS}",
                f"--workdir={workdir}",
            )
            runs = json.loads(Path(workdir, "summary.json").read_bytes())["runs"]
        return [run["metrics"]["accuracy"] for run in runs]

    return Work(call, _quality)


def torch_sweep() -> Work:
    """The same training and embedding, in two processes: one is slower."""
    if importlib.util.find_spec("torch") is None:
        raise ModuleNotFoundError(name="torch")
    threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // _PROCESSES))}

    def share(index: int) -> list[float]:
        seeds = map(str, SWEEP_SEEDS[index::_PROCESSES])
        return json.loads(_run_module("experiments.benchmarks.bridge_torch", *seeds, **threads))

    def call() -> list[float]:
        with ThreadPoolExecutor(_PROCESSES) as pool:
            return [value for values in pool.map(share, range(_PROCESSES)) for value in values]

    return Work(call, _quality)


def _run_module(*arguments: str, **environment: str) -> bytes:
    return subprocess.check_output([sys.executable, "-m", *arguments], env=os.environ | environment)


def _quality(accuracies: list[float]) -> dict[str, float]:
    return {"mean_test_accuracy": statistics.mean(accuracies)}
