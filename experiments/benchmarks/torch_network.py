"""The paper's towers and loss in PyTorch, as the peer of the bridge benchmarks."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import nn

from experiments.benchmarks.bridge_task import PAPER


def as_tensor(view: np.ndarray) -> torch.Tensor:
    """(rows, channels, height, width); a signal has height 1."""
    images = view if view.ndim == 4 else view[:, None]
    return torch.from_numpy(images).permute(0, 3, 1, 2).clone(memory_format=torch.contiguous_format)


def make_towers(views: Sequence[torch.Tensor], channels_last: bool) -> nn.ModuleList:
    towers = nn.ModuleList()
    for view in views:
        channels, height, width = view.shape[1:]
        kernel = (3 if height > 1 else 1, 3)
        layers: list[nn.Module] = []
        for _ in range(3):
            layers += [
                nn.Conv2d(channels, 10, kernel, bias=False),
                nn.BatchNorm2d(10),
                nn.ReLU(True),
            ]
            channels, height, width = 10, height - kernel[0] + 1, width - 2
        output = nn.Linear(channels * height * width, int(PAPER["n_components"]))
        towers.append(nn.Sequential(*layers, nn.Flatten(), output, nn.Sigmoid()))
    if channels_last:
        towers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return towers


def make_optimizer(towers: nn.ModuleList) -> torch.optim.Optimizer:
    rate = PAPER["learning_rate"]
    return torch.optim.AdamW(
        towers.parameters(), rate, weight_decay=PAPER["weight_decay"], fused=True
    )


def equation_4(squared_positive: torch.Tensor, negative_loss: torch.Tensor) -> torch.Tensor:
    return (squared_positive.mean() + PAPER["alpha"] * negative_loss) / (1 + PAPER["alpha"])


def in_batch_loss(towers: nn.ModuleList, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Each row encoded once, and every other row of the batch as a negative."""
    u, v = towers[0](left), towers[1](right)
    squares = ((u * u).sum(1)[:, None] + (v * v).sum(1) - 2 * u @ v.T).clamp_min(1e-9) / u.shape[1]
    errors = (squares.sqrt() - 1).square() * (1 - torch.eye(len(u)))
    return equation_4(squares.diagonal(), errors.sum() / (len(u) * (len(u) - 1)))


def train_epoch(
    loss: Callable[..., torch.Tensor],
    towers: nn.ModuleList,
    optimizer: torch.optim.Optimizer,
    views: Sequence[torch.Tensor],
    batch_size: int,
    after_step: Callable[[], None] = lambda: None,
) -> float:
    """Returns the mean loss."""
    towers.train()
    n_steps = len(views[0]) // batch_size
    total = torch.zeros(())
    for rows in torch.randperm(len(views[0]))[: n_steps * batch_size].view(n_steps, -1):
        optimizer.zero_grad()
        value = loss(towers, views[0][rows], views[1][rows])
        value.backward()
        optimizer.step()
        after_step()
        total += value.detach()
    return float(total) / n_steps


@torch.inference_mode()
def embed(towers: nn.ModuleList, views: Sequence[np.ndarray]) -> list[np.ndarray]:
    towers.eval()
    return [
        torch.cat([tower(rows) for rows in as_tensor(view).split(256)]).numpy()
        for tower, view in zip(towers, views, strict=True)
    ]
