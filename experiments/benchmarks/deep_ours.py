"""Our side of the deep CCA benchmarks."""

import functools

import jax

from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.objectives import OBJECTIVES
from bnn_jax.bridge.problem import make_problem
from bnn_jax.bridge.towers import DenseTower
from bnn_jax.bridge.training import train
from experiments.benchmarks import deep_task as task
from experiments.benchmarks.bridge_task import mnist_halves
from experiments.benchmarks.case import Work
from experiments.harness.devices import use_two_cpu_devices
from experiments.scoring import embed_views

_TOWERS = (DenseTower(task.N_COMPONENTS, task.HIDDEN_UNITS, sigmoid=False),) * 2


def reach_correlation(
    target: float, objective: str, epochs: int, batch_size: int, learning_rate: float
) -> Work:
    """From untrained towers and no compiled code. A miss costs another, longer run."""
    use_two_cpu_devices()
    data = mnist_halves()

    def call() -> tuple[task.Embed, dict[str, float]]:
        for length in (epochs, 2 * epochs, 4 * epochs):
            config = TrainConfig(
                OBJECTIVES[objective](), length, learning_rate, 0.1, 0.2, batch_size=batch_size
            )
            state = train(jax.random.key(0), _TOWERS, config, make_problem(data.fit)).state
            embed = functools.partial(embed_views, _TOWERS, state)
            if (reached := task.total_correlation(embed, data.fit, data.validation)) >= target:
                return embed, {"epochs": length, "validation": reached}
        raise RuntimeError(f"We never reached the target, only {reached}.")

    return Work(call, lambda r: r[1] | {"test": task.total_correlation(r[0], data.fit, data.test)})
