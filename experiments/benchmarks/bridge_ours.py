"""Our side of the bridge benchmarks."""

import dataclasses
import tempfile
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np

from bnn_jax.bridge import checkpoints
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.embed import embed
from bnn_jax.bridge.loop import iterate, place
from bnn_jax.bridge.objectives import BridgeLoss
from bnn_jax.bridge.placement import choose_placement
from bnn_jax.bridge.problem import make_problem
from bnn_jax.bridge.record import Record
from bnn_jax.bridge.sharding import take
from bnn_jax.bridge.state import State, first_state
from bnn_jax.bridge.towers import ConvTower
from bnn_jax.bridge.training import train
from experiments.benchmarks import bridge_task as task
from experiments.benchmarks.case import Work
from experiments.harness.devices import use_two_cpu_devices

_TOWERS = (ConvTower(output_norm=False),) * 2
PAPER_CONFIG = TrainConfig(
    BridgeLoss(task.PAPER["alpha"]),
    learning_rate=task.PAPER["learning_rate"],
    weight_decay=task.PAPER["weight_decay"],
    batch_size=task.BATCH_SIZE,
)
# The shortest schedule that reached the target on validation rows with every seed tried.
_SPRINT = dataclasses.replace(PAPER_CONFIG, epochs=2, learning_rate=0.01, weight_decay=0.3)


def steps(
    two_devices: bool = True,
    row_shape: tuple[int, ...] | None = None,
    batch_size: int = task.BATCH_SIZE,
    n_runs: int = 1,
) -> Work:
    """One epoch of the real loop a call, shuffling included; several runs go under `vmap`."""
    if two_devices:
        use_two_cpu_devices()
    problem = make_problem(task.step_views(row_shape, batch_size))
    config = dataclasses.replace(PAPER_CONFIG, batch_size=batch_size, epochs=1, schedule="constant")
    placed = place(problem, choose_placement("auto", _TOWERS, config, problem))
    states: list[State] = []

    def call() -> float:
        key = jax.random.key(len(states))
        state = states[-1] if states else first_state(key, _TOWERS, config, problem.views)
        *_, last = iterate([key] * n_runs, _TOWERS, [config] * n_runs, placed, [state] * n_runs)
        states.append(take(last.states, 0))
        return float(last.infos.loss.mean())

    return Work(call, lambda loss: {"loss": loss}, task.STEPS_PER_CALL * n_runs)


def reach_accuracy() -> Work:
    """From untrained towers and no compiled code, to the target on validation rows."""
    use_two_cpu_devices()
    data = task.mnist_halves()

    def accuracy(record: Record, views: Sequence[np.ndarray]) -> float:
        parts = zip(_TOWERS, record.state, views, strict=True)
        return task.accuracy([embed(tower, own.variables, view) for tower, own, view in parts])

    def call() -> tuple[Record, dict[str, float]]:
        for epochs in (_SPRINT.epochs * n for n in (1, 2, 4)):  # a miss costs another run
            config = dataclasses.replace(_SPRINT, epochs=epochs)
            record = train(jax.random.key(0), _TOWERS, config, make_problem(data.fit))
            if (reached := accuracy(record, data.validation)) >= task.TARGET_ACCURACY:
                return record, {"epochs": epochs, "validation_accuracy": reached}
        raise RuntimeError(f"We never reached the target, only {reached}.")

    return Work(call, lambda result: result[1] | {"test_accuracy": accuracy(result[0], data.test)})


def checkpoint() -> Work:
    """Saving the paper's network, with the losses of a whole run."""
    problem = make_problem(task.step_views((28, 14, 1), task.BATCH_SIZE))
    state = train(
        jax.random.key(0), _TOWERS, dataclasses.replace(PAPER_CONFIG, epochs=1), problem
    ).state
    scratch = tempfile.TemporaryDirectory()

    def call() -> Path:
        folder = Path(scratch.name)
        step = max(checkpoints.saved_steps(folder), default=10_000) + 1
        checkpoints.save(folder, Record(state, np.ones(step, np.float32)), owner={})
        return folder / str(step)

    def quality(saved: Path) -> dict[str, float]:
        return {"megabytes": sum(path.stat().st_size for path in saved.rglob("*")) / 2**20}

    return Work(call, quality)
