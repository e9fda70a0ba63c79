"""Real processes, stopped in the ways that real ones are."""

import os
import resource
import signal

import numpy as np
import pytest

from bnn_jax.bridge.checkpoints import saved_steps
from tests.experiments.processes import TinyExperiment, finish, results, wait_for

STEPS = 20 * 3


@pytest.fixture(scope="module")
def tiny(tmp_path_factory, idx_files):
    flags = ["--filters=32", "--batch_size=16", "--xi=2", "--epochs=20", "--seeds=0,1"]
    return TinyExperiment(tmp_path_factory.mktemp("data"), idx_files, *flags)


@pytest.fixture(scope="module")
def assert_equals_unbroken(tiny, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("unbroken")
    tiny.run(workdir)

    def check(runs):
        for got, expected in zip(runs, results(workdir), strict=True):
            np.testing.assert_array_equal(got["embeddings"], expected["embeddings"])
            assert (got["metrics"], got["curves"]) == (expected["metrics"], expected["curves"])

    return check


def freeze_while_saving(process, checkpoints):
    while True:
        wait_for(process, checkpoints, "partial")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        if (checkpoints / "partial").exists():
            return
        process.send_signal(signal.SIGCONT)


def test_killed_in_the_middle_of_saves(tiny, tmp_path, assert_equals_unbroken):
    for seed in (0, 1):
        checkpoints = tmp_path / f"seed_{seed}" / "checkpoints"
        process = tiny.start(tmp_path, "--checkpoint_every=2")
        wait_for(process, checkpoints, "1?")
        freeze_while_saving(process, checkpoints)
        process.kill()
        process.communicate()
    finished_at = (tmp_path / "seed_0/metrics.json").stat().st_mtime_ns
    last_saved = saved_steps(checkpoints)[-1]
    assert "1 of 2 runs are already finished" in tiny.run(tmp_path, "--checkpoint_every=25")
    runs = results(tmp_path)
    assert 10 <= runs[0]["resumed_from_step"] < STEPS
    assert runs[1]["resumed_from_step"] == last_saved < STEPS
    assert (tmp_path / "seed_0/metrics.json").stat().st_mtime_ns == finished_at
    assert sorted(path.name for path in checkpoints.iterdir()) == ["50", "60"]
    assert_equals_unbroken(runs)


def test_ctrl_c_saves_and_a_second_process_is_refused(tiny, tmp_path):
    endless = ["--epochs=100000", "--checkpoint_every=1000000"]
    process = tiny.start(tmp_path, *endless)
    try:
        wait_for(process, tmp_path, "seed_0/tensorboard/*")
        assert "Another process" in finish(tiny.start(tmp_path, *endless), status=1)
        assert saved_steps(tmp_path / "seed_0/checkpoints") == []
    finally:
        process.send_signal(signal.SIGINT)
    assert "Run the same command again" in finish(process, status=130)
    assert len(saved_steps(tmp_path / "seed_0/checkpoints")) == 1


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_leaves_the_last_good_checkpoint(tiny, tmp_path, assert_equals_unbroken):
    checkpoints = tmp_path / "seed_0/checkpoints"
    process = tiny.start(tmp_path, "--checkpoint_every=2")
    wait_for(process, checkpoints, "4")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (4000, 4000))
    assert "Could not write the checkpoint" in finish(process, status=1)
    last_good = saved_steps(checkpoints)[-1]
    tiny.run(tmp_path)
    runs = results(tmp_path)
    assert 4 <= runs[0]["resumed_from_step"] == last_good < STEPS
    assert_equals_unbroken(runs)
