"""Which devices train which runs."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Literal, get_args

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from bnn_jax.bridge import sharding
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.problem import Problem
from bnn_jax.bridge.state import State, Towers
from bnn_jax.bridge.step import StepInfo

Parallel = Literal["auto", "none", "towers", "data", "runs"]

# An accelerator is nearly idle under one small network, so it takes many at once under `vmap`.
_RUNS_PER_ACCELERATOR = 32


@dataclasses.dataclass(frozen=True)
class Placement:
    """One of `sharding`'s functions, its devices, and how many runs it takes at a time."""

    stretch: Callable[..., tuple[State, StepInfo]]
    mesh: Mesh
    max_runs: int
    runs_multiple: int

    def put(self, tree: Any) -> Any:
        """Copies a pytree to every device."""
        return jax.device_put(tree, NamedSharding(self.mesh, PartitionSpec()))

    def put_runs(self, per_run: Sequence[Any]) -> Any:
        return self.put(self._stacked(per_run))

    def put_states(self, states: Sequence[State]) -> State:
        """As `stretch` takes and returns them."""
        if self.stretch is not sharding.split_towers:
            return self.put_runs(states)
        twins = self._stacked([(_stack(state),) for state in states])
        return jax.device_put(twins, NamedSharding(self.mesh, sharding.BY_TOWER))

    def get_states(self, states: State) -> State:
        """On the host, with one leading entry per run."""
        states = jax.tree.map(np.asarray, states)
        if self.stretch is not sharding.split_towers:
            return states
        return tuple(sharding.take(states[0], np.s_[:, d]) for d in range(self.mesh.size))

    def _stacked(self, per_run: Sequence[Any]) -> Any:
        """Devices that would have no run repeat the last one."""
        return _stack([*per_run, *[per_run[-1]] * (-len(per_run) % self.runs_multiple)])


def choose_placement(
    parallel: Parallel,
    towers: Towers,
    config: TrainConfig,
    problem: Problem,
    n_runs: int = 1,
    runs_at_once: int | None = None,
) -> Placement:
    """The placement of `n_runs` runs that share a compilation. All agree, up to rounding.

    "none" uses one device. "towers" gives each tower a device, "data" each part of a batch, and
    "runs" each run of a sweep. A device takes `runs_at_once` runs under `vmap`.
    """
    if parallel not in get_args(Parallel):
        raise ValueError(f"parallel must be one of {get_args(Parallel)}, not {parallel!r}.")
    devices = jax.devices()
    on_cpu = devices[0].platform == "cpu"
    can_split_towers = (
        len(devices) >= len(towers) == 2
        and set(problem.graph) == {(0, 1)}
        and not config.objective.decodes
        and len(set(towers)) == 1
        and len({view.shape[1:] for view in problem.views}) == 1
        and config.updates == "joint"
    )
    if jax.process_count() > 1:
        if parallel not in ("auto", "data"):
            raise ValueError(f'Several hosts train with parallel="data", not "{parallel}".')
        parallel = "data"
    elif parallel == "auto" and on_cpu:
        # Cores gain nothing from splitting a batch: its many small sums make them wait. And "runs"
        # rounds as "none" does, so a run's result does not depend on how many others are left.
        one_each = can_split_towers and len(devices) == len(towers)
        parallel = "towers" if one_each else "runs" if n_runs > 1 else "none"
    elif parallel == "auto":
        parallel = "runs" if n_runs >= len(devices) else "data"
    if parallel == "towers" and not can_split_towers:
        raise ValueError(
            'parallel="towers" needs two devices, two equal towers without decoders, views of '
            'one shape, and joint updates. Use "auto".'
        )
    stretch, used = {
        "none": (sharding.split_batches, devices[:1]),
        "towers": (sharding.split_towers, devices[: len(towers)]),
        "data": (sharding.split_batches, devices),
        "runs": (sharding.split_runs, devices[:n_runs]),
    }[parallel]
    lanes = len(used) if parallel == "runs" else 1
    max_runs = lanes * (runs_at_once or (1 if on_cpu else _RUNS_PER_ACCELERATOR))
    return Placement(stretch, Mesh(np.array(used), (sharding.AXIS,)), max_runs, lanes)


def _stack(trees: Sequence[Any]) -> Any:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)
