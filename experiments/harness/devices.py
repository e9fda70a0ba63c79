"""The devices and hosts of a command, set up before JAX's first operation."""

import contextlib
import importlib.metadata
import os
import platform
import zlib
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from bnn_jax.linalg.lazy_jax import jax, jax_is_loaded
from experiments.harness.command import Options

# How long a host that has failed on its own waits for the others, which then fail too.
_SHUTDOWN_SECONDS = 30


def use_two_cpu_devices() -> None:
    """Lets each tower have a core, unless the user has chosen a number of CPU devices."""
    chosen = jax.config.values["jax_num_cpu_devices"] > 0 or "device_count" in os.environ.get(
        "XLA_FLAGS", ""
    )
    if not chosen and joblib.cpu_count() >= 2:
        # Too late if the caller has already used JAX; training then runs on what there is.
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", 2)


def join_hosts(options: Options) -> None:
    """Connects to the other hosts, if there are any."""
    numbers = options.num_processes, options.process_id
    if options.coordinator == "auto":
        jax.distributed.initialize(None, *numbers, shutdown_timeout_seconds=_SHUTDOWN_SECONDS)
    elif options.coordinator is not None or numbers != (None, None):
        size, index = numbers
        if options.coordinator is None or size is None or index is None or index >= size:
            raise ValueError(
                "Several hosts need --coordinator=HOST:PORT, --num_processes, and a --process_id "
                "below that."
            )
        # Left alone, JAX would probe for a cloud and listen on every interface.
        jax.distributed.initialize(
            options.coordinator,
            size,
            index,
            cluster_detection_method="deactivate",
            coordinator_bind_address=options.coordinator,
            shutdown_timeout_seconds=_SHUTDOWN_SECONDS,
        )


def is_first_host() -> bool:
    return _n_hosts() == 1 or jax.process_index() == 0


def _n_hosts() -> int:
    return jax.process_count() if jax_is_loaded() else 1


def agree(*facts: Any) -> None:
    """Raises unless every host sees the same. Otherwise they would wait for each other."""
    if _n_hosts() > 1:
        from jax.experimental import multihost_utils

        checksums = multihost_utils.process_allgather(np.uint32(zlib.crc32(repr(facts).encode())))
        if len(set(checksums)) > 1:
            raise ValueError(
                "The hosts differ in their flags, data or finished runs. Give them all the same "
                "command, with a --workdir that they share."
            )


def describe_machine(*more_packages: str) -> dict[str, Any]:
    """The versions and hardware that a result came from."""
    packages = ("bnn_jax", "jax", "jaxlib", "flax", "optax", "numpy", "scipy", *more_packages)
    versions = {"python": platform.python_version()}
    for name in packages:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    hardware = {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": models[0] if models else platform.processor(),
        "cores": joblib.cpu_count(),
        "devices": [device.device_kind for device in jax.devices()] if jax_is_loaded() else ["cpu"],
        "hosts": _n_hosts(),
    }
    return {"versions": versions, "hardware": hardware}
