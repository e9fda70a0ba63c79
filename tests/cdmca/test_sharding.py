"""The number of devices is fixed when JAX starts, so this file also runs as a program."""

import os
import socket
import subprocess
import sys

import jax
import numpy as np
import pytest
import scipy.sparse

from bnn_jax.cdmca import sharding
from bnn_jax.cdmca.solver import solve
from bnn_jax.links import Paired, Sparse


def compare_with_one_device(n_devices):
    assert jax.device_count() == n_devices
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(203, 3)) * [3, 2, 1]
    views = [factors @ rng.normal(size=(3, p)) + rng.normal(size=(203, p)) for p in (5, 7, 4)]
    views[2] = views[2][:101]
    links = scipy.sparse.eye_array(203, 101) + scipy.sparse.random_array(
        (203, 101), density=0.002, rng=rng
    )
    graph = {(0, 1): Paired(203), (0, 2): Sparse.from_matrix(links)}
    got, expected = (solver(views, graph, 3, 0.1) for solver in (sharding.solve_sharded, solve))
    for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-4)


def start(n_devices, *arguments):
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(n_devices), "JAX_PLATFORMS": "cpu"}
    return subprocess.Popen([sys.executable, "-P", __file__, *arguments], env=environment)


@pytest.mark.parametrize("n_hosts", [1, 2])
def test_eight_devices_equal_one(n_hosts):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    hosts = [start(8 // n_hosts, address, str(n_hosts), str(index)) for index in range(n_hosts)]
    try:
        assert [host.wait(timeout=120) for host in hosts] == [0] * n_hosts
    finally:
        for host in hosts:
            host.kill()


def test_paired_rows_stay_on_their_devices_and_only_sums_travel(monkeypatch):
    if jax.device_count() < 2:
        pytest.skip("needs two devices")
    compiled = sharding.solve_padded
    monkeypatch.setattr(sharding, "solve_padded", lambda *given: compiled.lower(*given).compile())
    program = sharding.solve_sharded([np.ones((203, 5))] * 2, {(0, 1): Paired(203)}, 2).as_text()
    assert "all-reduce" in program
    assert "[203," not in program


if __name__ == "__main__":
    address, n_hosts, index = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    if n_hosts > 1:
        jax.distributed.initialize(
            address,
            n_hosts,
            index,
            cluster_detection_method="deactivate",
            coordinator_bind_address=address,
        )
    compare_with_one_device(8)
