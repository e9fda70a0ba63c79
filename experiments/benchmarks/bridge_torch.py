"""PyTorch's side of the bridge benchmarks. As a program, it trains the seeds that it is given."""

import json
import sys

import torch
from torch import nn

from experiments.benchmarks import bridge_task as task
from experiments.benchmarks import torch_network as network
from experiments.benchmarks.case import Work

# Algorithm 1's settings that reached the target soonest on validation rows; see docs/benchmarks.md.
_SGD_RATE, _XI, _MAX_EPOCHS = 2.0, 1, 30
_CHECKS_PER_EPOCH = 4


def steps(
    compiled: bool,
    channels_last: bool,
    row_shape: tuple[int, ...] | None = None,
    batch_size: int = task.BATCH_SIZE,
) -> Work:
    torch.manual_seed(0)
    views = [network.as_tensor(view) for view in task.step_views(row_shape, batch_size)]
    towers = network.make_towers(views, channels_last)
    optimizer = network.make_optimizer(towers)
    loss = torch.compile(network.in_batch_loss, disable=not compiled)
    return Work(
        lambda: network.train_epoch(loss, towers, optimizer, views, batch_size),
        lambda value: {"loss": value},
        task.STEPS_PER_CALL,
    )


def reach_accuracy() -> Work:
    """Algorithm 1 as written, until it reaches the target on validation rows."""
    torch.manual_seed(0)
    data = task.mnist_halves()
    views = [network.as_tensor(view) for view in data.fit]
    towers = network.make_towers(views, channels_last=True)
    optimizers = [torch.optim.SGD(tower.parameters(), _SGD_RATE) for tower in towers]
    loss = torch.compile(_loss_of_one_tower)

    def call() -> dict[str, float]:
        n_rows, size = len(views[0]), task.BATCH_SIZE
        n_steps = n_rows // size
        for epoch in range(_MAX_EPOCHS):
            positives = torch.randperm(n_rows)[: n_steps * size].view(n_steps, -1)
            i = torch.randint(n_rows, (n_steps, _XI * size))
            j = (i + torch.randint_like(i, 1, n_rows)) % n_rows
            batches = zip(*(torch.hstack([positives, k]) for k in (i, j)), strict=True)
            for step, (left_rows, right_rows) in enumerate(batches, 1):
                inputs = views[0][left_rows], views[1][right_rows]
                for side, optimizer in enumerate(optimizers):
                    optimizer.zero_grad()
                    loss(towers[side], towers[1 - side], inputs[side], inputs[1 - side]).backward()
                    optimizer.step()
                if step % (n_steps // _CHECKS_PER_EPOCH) == 0:
                    reached = task.accuracy(network.embed(towers, data.validation))
                    if reached >= task.TARGET_ACCURACY:
                        return {"epochs": epoch + step / n_steps, "validation_accuracy": reached}
                    towers.train()
        raise RuntimeError(f"PyTorch never reached the target, only {reached}.")

    return Work(
        call,
        lambda result: result | {"test_accuracy": task.accuracy(network.embed(towers, data.test))},
    )


def _loss_of_one_tower(
    moving: nn.Module, fixed: nn.Module, own: torch.Tensor, other: torch.Tensor
) -> torch.Tensor:
    with torch.no_grad():
        targets = fixed(other)
    squares = (moving(own) - targets).square().mean(1)
    positive, negative = squares[: task.BATCH_SIZE], squares[task.BATCH_SIZE :]
    return network.equation_4(positive, (negative.clamp_min(1e-12).sqrt() - 1).square().mean())


def train_seeds(seeds: list[int]) -> list[float]:
    """The sweep's recipe for each seed in turn, with one compilation; returns test accuracies."""
    data = task.mnist_halves()
    views = [network.as_tensor(view) for view in data.fit]
    loss = torch.compile(network.in_batch_loss)
    accuracies = []
    for seed in seeds:
        torch.manual_seed(seed)
        towers = network.make_towers(views, channels_last=True)
        optimizer = network.make_optimizer(towers)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer,
            task.PAPER["learning_rate"],
            total_steps=task.SWEEP_EPOCHS * (len(views[0]) // task.BATCH_SIZE),
            pct_start=task.PAPER["warmup"],
            cycle_momentum=False,
        )
        for _ in range(task.SWEEP_EPOCHS):
            network.train_epoch(loss, towers, optimizer, views, task.BATCH_SIZE, schedule.step)
        network.embed(towers, data.fit)  # as ours does, for the total correlation
        accuracies.append(task.accuracy(network.embed(towers, data.test)))
    return accuracies


if __name__ == "__main__":
    print(json.dumps(train_seeds([int(seed) for seed in sys.argv[1:]])))
