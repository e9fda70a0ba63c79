"""Eight simulated devices and two loopback processes, against one device."""

import contextlib
import signal
import socket

import numpy as np
import pytest

from bnn_jax.bridge.checkpoints import saved_steps
from tests.experiments.processes import TinyExperiment, finish, results, wait_for


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, idx_files):
    """Neither 19 rows a batch nor 3 runs can be dealt out evenly."""
    flags = ["--filters=3", "--batch_size=19", "--xi=2", "--epochs=4", "--sweep=alpha=1,1.5,2"]
    return TinyExperiment(tmp_path_factory.mktemp("data"), idx_files, *flags)


@pytest.fixture(scope="module")
def assert_equals_one_device(tiny, tmp_path_factory):
    reference = tmp_path_factory.mktemp("one")
    tiny.run(reference, JAX_NUM_CPU_DEVICES="1")

    def check(workdir):
        for got, expected in zip(results(workdir), results(reference), strict=True):
            np.testing.assert_allclose(got["curves"]["loss"], expected["curves"]["loss"], atol=1e-6)
            np.testing.assert_allclose(got["embeddings"], expected["embeddings"], atol=1e-4)

    return check


@pytest.mark.parametrize("parallel", ["data", "runs"])
def test_eight_devices(tiny, tmp_path, parallel, assert_equals_one_device):
    tiny.run(tmp_path, f"--parallel={parallel}", JAX_NUM_CPU_DEVICES="8")
    assert (tmp_path / "summary.json").read_text().count('"cpu"') == 8
    assert_equals_one_device(tmp_path)


@contextlib.contextmanager
def two_hosts(tiny, workdir, *flags):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        cluster = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--num_processes=2"]
    hosts = [tiny.start(workdir, *cluster, f"--process_id={index}", *flags) for index in (0, 1)]
    try:
        yield hosts
    finally:
        for host in hosts:
            host.kill()


def test_two_hosts_stop_together_and_resume(tiny, tmp_path, assert_equals_one_device):
    with two_hosts(tiny, tmp_path, "--checkpoint_every=1") as hosts:
        wait_for(hosts[0], tmp_path, "*/seed_0/checkpoints/1")
        hosts[1].send_signal(signal.SIGTERM)
        for host in hosts:
            finish(host, status=130)
    last_saved = saved_steps(tmp_path / "alpha=1.0/seed_0/checkpoints")[-1]
    with two_hosts(tiny, tmp_path) as hosts:
        for host in hosts:
            finish(host)
    assert '"hosts": 2' in (tmp_path / "summary.json").read_text()
    assert [run["resumed_from_step"] for run in results(tmp_path)] == [last_saved, 0, 0]
    assert_equals_one_device(tmp_path)
