"""Our side of training, embedding and decoding with each kind of tower."""

import dataclasses
import functools

import flax.linen as nn
import jax

from bnn_jax.bridge.decoders import Autoencoder, ConvDecoder, decode
from bnn_jax.bridge.embed import embed
from bnn_jax.bridge.problem import make_problem
from bnn_jax.bridge.state import State
from bnn_jax.bridge.towers import ConvTower, DenseTower
from bnn_jax.bridge.training import train
from experiments.benchmarks.bridge_ours import PAPER_CONFIG
from experiments.benchmarks.case import Work
from experiments.benchmarks.wide import network_task as task
from experiments.benchmarks.wide.inputs import shaped
from experiments.harness.devices import use_two_cpu_devices


def training(
    rows: int, row_shape: tuple[int, ...], batch_size: int, vary: str | None = None
) -> Work:
    """From arrays to trained towers."""
    use_two_cpu_devices()
    (views, held_out), tower = shaped(rows, row_shape), make_tower(row_shape)
    sizes = task.schedule(rows, batch_size, vary)

    def call() -> State:
        n_rows, size = next(sizes)
        config = dataclasses.replace(
            PAPER_CONFIG, epochs=task.EPOCHS, batch_size=size, schedule="constant"
        )
        problem = make_problem([view[:n_rows] for view in views])
        return train(jax.random.key(0), (tower, tower), config, problem).state

    def quality(state: State) -> dict[str, float]:
        parts = zip(state, held_out, strict=True)
        return task.matching([embed(tower, own.variables, x) for own, x in parts])

    return Work(call, quality)


def embedding(rows: int, row_shape: tuple[int, ...]) -> Work:
    use_two_cpu_devices()
    x, tower = shaped(rows, row_shape)[0][0], make_tower(row_shape)
    variables = _untrained(tower, row_shape)
    return Work(lambda: embed(tower, variables, x), task.size)


def decoding(rows: int, row_shape: tuple[int, ...]) -> Work:
    use_two_cpu_devices()
    tower, codes = Autoencoder(make_tower(row_shape), ConvDecoder(row_shape)), task.codes(rows)
    variables = _untrained(tower, row_shape)
    return Work(lambda: decode(tower, variables, codes), task.size)


def make_tower(row_shape: tuple[int, ...]) -> nn.Module:
    if len(row_shape) == 1:
        return DenseTower(task.CODE_SIZE, task.HIDDEN_UNITS, output_norm=False)
    return ConvTower(task.CODE_SIZE, output_norm=False)


def _untrained(tower: nn.Module, row_shape: tuple[int, ...]) -> dict:
    initialise = jax.jit(functools.partial(tower.init, train=False))
    return initialise(jax.random.key(0), jax.numpy.zeros((2, *row_shape)))
