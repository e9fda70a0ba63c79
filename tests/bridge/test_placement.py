"""Every placement gives the same result, and the accelerators' programs lower without them."""

import dataclasses
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AbstractMesh, AxisType, NamedSharding, PartitionSpec

from bnn_jax.bridge import sharding
from bnn_jax.bridge.batches import epoch_shape
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.epochs import draw_epoch
from bnn_jax.bridge.jobs import Job
from bnn_jax.bridge.objectives import BridgeLoss
from bnn_jax.bridge.state import first_state
from bnn_jax.bridge.stretch import Span, make_run
from bnn_jax.bridge.training import train, train_jobs

KEY = jax.random.key(0)
CONFIG = TrainConfig(epochs=2, batch_size=16, xi=2)
two_devices = pytest.mark.skipif(jax.device_count() < 2, reason="needs two devices")


@two_devices
def test_a_tower_on_each_device_equals_one_device(towers, problem, assert_states_close):
    split, alone = (
        train(KEY, towers, CONFIG, problem, parallel) for parallel in ("towers", "none")
    )
    np.testing.assert_allclose(split.losses, alone.losses, atol=1e-6)
    assert_states_close(split.state, alone.state, 1e-4)


@pytest.mark.parametrize("parallel", ["runs", "data"])
def test_runs_under_vmap_equal_each_run_alone(towers, problem, assert_states_close, parallel):
    configs = [CONFIG, CONFIG, dataclasses.replace(CONFIG, objective=BridgeLoss(0.5), xi=5)]
    jobs = [
        Job(jax.random.key(seed), towers, c) for seed, c in zip((0, 1, 0), configs, strict=True)
    ]
    for job, together in zip(
        jobs, train_jobs(jobs, problem, parallel, runs_at_once=3), strict=True
    ):
        alone = train(job.key, towers, job.config, problem, "none")
        assert_states_close(together.record.state, alone.state, 1e-4)


@two_devices
def test_a_diverged_run_does_not_harm_its_neighbour(towers, problem, assert_states_close):
    jobs = [
        Job(KEY, towers, dataclasses.replace(CONFIG, learning_rate=1e30)),
        Job(KEY, towers, CONFIG),
    ]
    diverged, healthy = train_jobs(jobs, problem, "runs")
    assert "diverged" in str(diverged.error)
    assert_states_close(healthy.record.state, train(KEY, towers, CONFIG, problem, "none").state, 0)


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
@pytest.mark.parametrize(
    ("stretch", "n_runs", "dtype"),
    [(sharding.split_batches, 1, jnp.bfloat16), (sharding.split_runs, 32, jnp.float32)],
    ids=["step", "sweep"],
)
def test_training_lowers_for_eight_accelerators(towers, problem, platform, stretch, n_runs, dtype):
    mesh = AbstractMesh((8,), (sharding.AXIS,), (AxisType.Auto,))
    towers = tuple(tower.clone(dtype=dtype) for tower in towers)

    epoch = draw_epoch(KEY, problem, epoch_shape(CONFIG, problem.graph))
    one_run = (
        make_run(jax.random.key_data(KEY), CONFIG, epoch),
        first_state(KEY, towers, CONFIG, problem.views),
    )

    def on_every_device(leaf, leading=()):
        return jax.ShapeDtypeStruct(
            (*leading, *leaf.shape), leaf.dtype, sharding=NamedSharding(mesh, PartitionSpec())
        )

    runs = jax.tree.map(
        lambda leaf: on_every_device(leaf, (n_runs,)), jax.eval_shape(lambda: one_run)
    )
    shared = jax.tree.map(on_every_device, jax.eval_shape(lambda: (problem, Span(0, 4, 8, 4))))
    leaves, structure = jax.tree.flatten((*shared, *runs))
    flat = jax.jit(
        lambda *leaves: jax.tree.leaves(stretch(mesh, towers, *structure.unflatten(leaves)))
    )
    exported = jax.export.export(flat, platforms=[platform])(*leaves)
    text = exported.mlir_module()
    assert exported.nr_devices == 8
    assert "stablehlo.convolution" in text
    assert not re.search(r"[<x]f64>|callback|infeed|outfeed", text)
    assert ("xbf16>" in text) == (dtype == jnp.bfloat16)
    assert set(re.findall(r"stablehlo\.r?sqrt .*[<x](\w?f\d+)>", text)) == {
        "f32"
    }  # distances, statistics
    assert all(value.dtype != jnp.bfloat16 for value in exported.out_avals)
