"""Eight simulated devices and two loopback processes, against one device."""

import socket

import numpy as np
import pytest

from bnn_jax.bridge.checkpoints import saved_steps
from tests.experiments.processes import TinyExperiment, finish, results


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, idx_files):
    """Neither 19 rows a batch nor 3 runs can be dealt out evenly."""
    flags = ["--filters=3", "--batch_size=19", "--xi=2", "--epochs=2", "--sweep=alpha=1,1.5,2"]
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


def test_two_hosts_train_and_resume(tiny, tmp_path, assert_equals_one_device):
    def run_on_two_hosts():
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            flags = [f"--coordinator=127.0.0.1:{free.getsockname()[1]}", "--num_processes=2"]
        hosts = [
            tiny.start(tmp_path, *flags, f"--process_id={index}", "--checkpoint_every=4")
            for index in (0, 1)
        ]
        try:
            for host in hosts:
                finish(host)
        finally:
            for host in hosts:
                host.kill()

    run_on_two_hosts()
    assert '"hosts": 2' in (tmp_path / "summary.json").read_text()
    assert_equals_one_device(tmp_path)

    unfinished = tmp_path / "alpha=1.5/seed_0"
    assert saved_steps(unfinished / "checkpoints") == [4, 6]
    (unfinished / "metrics.json").unlink()
    (unfinished / "checkpoints/6").rename(tmp_path / "removed")
    run_on_two_hosts()
    assert [run["resumed_from_step"] for run in results(tmp_path)] == [0, 4, 0]
    assert_equals_one_device(tmp_path)
