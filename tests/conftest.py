import os
from pathlib import Path

import jax
import pytest
from hypothesis import settings

from experiments.harness.devices import use_two_cpu_devices

# As in the experiments, so that the tests take the path that users do.
use_two_cpu_devices()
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
