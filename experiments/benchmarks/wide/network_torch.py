"""PyTorch's side of training, embedding and decoding with each kind of tower."""

import itertools
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from experiments.benchmarks import torch_network as network
from experiments.benchmarks.case import Work
from experiments.benchmarks.wide import network_task as task
from experiments.benchmarks.wide.inputs import shaped

_FILTERS = (8, 16, 32)
_BATCH_ROWS = 256


def training(
    compiled: bool, rows: int, row_shape: tuple[int, ...], batch_size: int, vary: str | None = None
) -> Work:
    (views, held_out), sizes = shaped(rows, row_shape), task.schedule(rows, batch_size, vary)
    loss = torch.compile(network.in_batch_loss, disable=not compiled)

    def call() -> nn.ModuleList:
        n_rows, size = next(sizes)
        torch.manual_seed(0)
        tensors = [_as_tensor(view[:n_rows]) for view in views]
        towers = make_towers(tensors)
        optimizer = network.make_optimizer(towers)
        for _ in range(task.EPOCHS):
            network.train_epoch(loss, towers, optimizer, tensors, size)
        return towers

    def quality(towers: nn.ModuleList) -> dict[str, float]:
        parts = zip(towers.eval(), held_out, strict=True)
        return task.matching([_apply(tower, _as_tensor(x)) for tower, x in parts])

    return Work(call, quality)


def embedding(rows: int, row_shape: tuple[int, ...]) -> Work:
    """Frozen, so that batch norm is folded into the convolutions."""
    x = _as_tensor(shaped(rows, row_shape)[0][0])
    tower = _frozen(make_towers([x])[0], x)
    return Work(lambda: _apply(tower, x), task.size)


def decoding(rows: int, row_shape: tuple[int, ...]) -> Work:
    """For sides that are multiples of 8, where `ConvDecoder` crops nothing."""
    *sides, channels = row_shape
    small = (_FILTERS[0], *(side // 2 ** len(_FILTERS) for side in sides))
    layers: list[nn.Module] = [nn.Linear(task.CODE_SIZE, math.prod(small)), nn.Unflatten(1, small)]
    for n_in, n_out in itertools.pairwise((_FILTERS[0], *_FILTERS)):
        layers += [nn.ConvTranspose2d(n_in, n_out, 3, 2, 1, output_padding=1), nn.ReLU(True)]
    decoder = nn.Sequential(*layers, nn.Conv2d(_FILTERS[-1], channels, 3, padding=1), nn.Sigmoid())
    decoder.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    codes = torch.from_numpy(task.codes(rows))
    frozen = _frozen(decoder, codes)
    return Work(lambda: _apply(frozen, codes), task.size)


def saving(row_shape: tuple[int, ...]) -> Work:
    views, scratch = [torch.zeros(1, *row_shape)] * 2, tempfile.TemporaryDirectory()
    towers = make_towers(views)

    def round_trip() -> Path:
        torch.save(towers.state_dict(), path := Path(scratch.name, "model"))
        make_towers(views).load_state_dict(torch.load(path))
        return path

    return Work(round_trip, task.file_size)


def make_towers(views: Sequence[torch.Tensor]) -> nn.ModuleList:
    if views[0].ndim > 2:
        return network.make_towers(views, channels_last=True)
    towers = nn.ModuleList()
    for view in views:
        layers: list[nn.Module] = []
        for n_in, n_out in itertools.pairwise((view.shape[1], *task.HIDDEN_UNITS)):
            layers += [nn.Linear(n_in, n_out, bias=False), nn.BatchNorm1d(n_out), nn.ReLU(True)]
        output = nn.Linear(task.HIDDEN_UNITS[-1], task.CODE_SIZE)
        towers.append(nn.Sequential(*layers, output, nn.Sigmoid()))
    return towers


def _as_tensor(view: np.ndarray) -> torch.Tensor:
    """With no copy: our layout is PyTorch's channels last."""
    x = torch.from_numpy(view)
    return x if x.ndim == 2 else (x if x.ndim == 4 else x[:, None]).permute(0, 3, 1, 2)


def _frozen(module: nn.Module, x: torch.Tensor) -> nn.Module:
    frozen = torch.jit.freeze(torch.jit.trace(module.eval(), x[:_BATCH_ROWS]))
    _apply(frozen, x[: 3 * _BATCH_ROWS])  # TorchScript optimises on its first calls
    return frozen


@torch.inference_mode()
def _apply(module: nn.Module, x: torch.Tensor) -> np.ndarray:
    return torch.cat([module(rows) for rows in x.split(_BATCH_ROWS)]).numpy()
