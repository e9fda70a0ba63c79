"""The bridge network beside PyTorch."""

from typing import Any

from experiments.benchmarks.case import Case, Side

# Eager with channels last, and compiled with channels first, are slower in every case here.
_TORCH_FORMS = {
    "PyTorch eager": {"compiled": False, "channels_last": False},
    "torch.compile, channels last": {"compiled": True, "channels_last": True},
}


def _step(name: str, two_devices: bool = True, **work: Any) -> Case:
    """A training step of mnist_paper.cfg, with the changes in `work`."""
    peers = [Side(form, "bridge_torch:steps", work | how) for form, how in _TORCH_FORMS.items()]
    ours = Side("bnn_jax", "bridge_ours:steps", work | {"two_devices": two_devices})
    return Case(name, ours, tuple(peers), repeats=5, data=() if "row_shape" in work else ("mnist",))


CASES = [
    _step("bridge_step"),
    _step("bridge_step_batch_128", batch_size=128),
    _step("bridge_step_one_device", two_devices=False),
    _step("bridge_step_colour", row_shape=(32, 16, 3), batch_size=50),
    _step("bridge_step_signal", row_shape=(273, 1), batch_size=100),
    Case(
        "bridge_runs_in_turn",
        Side("bnn_jax", "bridge_ours:steps"),
        (Side("bnn_jax, four runs under vmap", "bridge_ours:steps", {"n_runs": 4}),),
        repeats=3,
        data=("mnist",),
    ),
    Case(
        "bridge_time_to_accuracy",
        Side("bnn_jax", "bridge_ours:reach_accuracy"),
        (Side("Algorithm 1 in PyTorch", "bridge_torch:reach_accuracy"),),
        repeats=0,
        data=("mnist",),
    ),
    Case(
        "bridge_sweep",
        Side("bnn_jax", "bridge_process:our_sweep"),
        (Side("torch.compile, a process a core", "bridge_process:torch_sweep"),),
        repeats=0,
        data=("mnist",),
    ),
    Case("bridge_checkpoint", Side("bnn_jax", "bridge_ours:checkpoint")),
]
