"""cca-zoo's side of the deep CCA benchmarks."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import lightning.pytorch as pl
import numpy as np
import torch
from cca_zoo import deep
from torch import nn

from experiments.benchmarks import deep_task as task
from experiments.benchmarks.bridge_task import mnist_halves
from experiments.benchmarks.case import Work

_MAX_EPOCHS = 40


def _encoder(n_columns: int) -> nn.Module:
    layers: list[nn.Module] = [nn.Flatten()]
    for n_in, n_out in itertools.pairwise((n_columns, *task.HIDDEN_UNITS)):
        layers += [nn.Linear(n_in, n_out, bias=False), nn.BatchNorm1d(n_out), nn.ReLU(True)]
    return nn.Sequential(*layers, nn.Linear(task.HIDDEN_UNITS[-1], task.N_COMPONENTS))


class _Batches:
    """Whole batches by one index, several times quicker than a DataLoader's rows one by one."""

    def __init__(self, views: Sequence[np.ndarray], size: int) -> None:
        self.views, self.size = [torch.from_numpy(view) for view in views], size

    def __len__(self) -> int:
        return len(self.views[0]) // self.size

    def __iter__(self) -> Iterator[dict[str, list[torch.Tensor]]]:
        order = torch.randperm(len(self.views[0]))[: len(self) * self.size]
        for rows in order.view(len(self), -1):
            yield {"views": [view[rows] for view in self.views]}


def reach_correlation(target: float, method: str, batch_size: int, learning_rate: float) -> Work:
    """Lightning's trainer with all extras off, stopped after the first epoch on target."""
    torch.manual_seed(0)
    data = mnist_halves()
    encoders = [_encoder(view[0].size) for view in data.fit]
    model = getattr(deep, method)(task.N_COMPONENTS, encoders, learning_rate=learning_rate)
    curve: list[float] = []

    @torch.inference_mode()
    def embed(views: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [z.numpy() for z in model.eval()([torch.from_numpy(view) for view in views])]

    class StopOnTarget(pl.Callback):
        def on_train_epoch_end(self, trainer: pl.Trainer, _model: Any) -> None:
            curve.append(task.total_correlation(embed, data.fit, data.validation))
            trainer.should_stop = curve[-1] >= target
            model.train()

    def call() -> dict[str, float]:
        trainer = pl.Trainer(
            accelerator="cpu", max_epochs=_MAX_EPOCHS, barebones=True, callbacks=StopOnTarget()
        )
        trainer.fit(model, _Batches(data.fit, batch_size))
        if curve[-1] < target:
            raise RuntimeError(f"cca-zoo never reached the target, only {max(curve)}.")
        return {"epochs": len(curve), "validation": curve[-1]}

    return Work(call, lambda r: r | {"test": task.total_correlation(embed, data.fit, data.test)})
