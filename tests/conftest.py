import os
import types
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import settings

from bnn_jax.data.idx import FILE_NAMES

# As in the experiments, so that the tests take the path that users do.
jax.config.update("jax_num_cpu_devices", 2)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("BNN_JAX_DATA")
    if not folder:
        pytest.skip("BNN_JAX_DATA does not name a folder of real data")
    return Path(folder)


@pytest.fixture
def compilations():
    """The names of the functions that XLA compiles during the test."""
    names = []

    def note(event, _seconds, fun_name="", **_):
        if event == "/jax/core/compile/backend_compile_duration":
            names.append(fun_name)

    jax.monitoring.register_event_duration_secs_listener(note)
    yield names
    jax.monitoring.unregister_event_duration_listener(note)


@pytest.fixture(scope="session")
def idx_files():
    """A small image set: each IDX file's array and bytes, and a function that writes the four."""
    rng = np.random.default_rng(0)
    shapes = [(67, 7, 9), (67,), (23, 7, 9), (23,)]
    arrays = {n: rng.integers(0, 256, s, np.uint8) for n, s in zip(FILE_NAMES, shapes, strict=True)}
    contents = {
        name: bytes([0, 0, 8, array.ndim])
        + np.array(array.shape, ">u4").tobytes()
        + array.tobytes()
        for name, array in arrays.items()
    }

    def write(folder):
        for name, content in contents.items():
            (folder / name).write_bytes(content)

    return types.SimpleNamespace(arrays=arrays, contents=contents, write=write)
