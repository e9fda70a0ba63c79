"""`BridgeNetwork`, with the towers, loss and number of epochs that PyTorch is given."""

import tempfile
from pathlib import Path

from bnn_jax import BridgeNetwork, load
from experiments.benchmarks.case import Work
from experiments.benchmarks.wide import network_task as task
from experiments.benchmarks.wide.inputs import shaped
from experiments.benchmarks.wide.network_ours import make_tower

_FITTED_ROWS = 211


def training(rows: int, row_shape: tuple[int, ...], batch_size: int) -> Work:
    (views, held_out), model = shaped(rows, row_shape), _estimator(row_shape, batch_size)
    return Work(lambda: model.fit(views), lambda fitted: task.matching(fitted.transform(held_out)))


def embedding(rows: int, row_shape: tuple[int, ...]) -> Work:
    x, model = shaped(rows, row_shape)[0][0], _fitted(row_shape)
    return Work(lambda: model.transform(x, view=0), task.size)


def saving(row_shape: tuple[int, ...]) -> Work:
    model, scratch = _fitted(row_shape), tempfile.TemporaryDirectory()

    def round_trip() -> Path:
        model.save(path := Path(scratch.name, "model"))
        load(path)
        return path

    return Work(round_trip, task.file_size)


def _estimator(row_shape: tuple[int, ...], batch_size: int) -> BridgeNetwork:
    tower = make_tower(row_shape)
    return BridgeNetwork(task.CODE_SIZE, "bridge", tower, task.EPOCHS, batch_size=batch_size)


def _fitted(row_shape: tuple[int, ...]) -> BridgeNetwork:
    return _estimator(row_shape, 101).fit(shaped(_FITTED_ROWS, row_shape)[0])
