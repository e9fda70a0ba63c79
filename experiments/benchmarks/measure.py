"""Timing a case: a process for each side, with their calls taking turns.

Taking turns puts every side through the same spells of a busy or a quiet machine.
"""

import concurrent.futures
import contextlib
import functools
import importlib
import multiprocessing
import resource
import statistics
import sys
import time
from typing import Any

from experiments.benchmarks import peak
from experiments.benchmarks.case import Case, Side, Work

# Thread pools spin for a while after their work, on the cores that the next side needs.
_SETTLE_SECONDS = 0.1
# What a forked side finds imported. None of it starts JAX's back end or an OpenMP team.
PRELOADED = ["bnn_jax.estimators.cdmca", f"{__package__}.linear_sides", "cca_zoo.model_selection"]
_worker: dict[str, Any] = {}


def measure(case: Case) -> dict[str, Any]:
    """The case's row. A side's time is the median of its repeated calls."""
    sides = [case.ours, *case.peers, *([case.limit] if case.limit else [])]
    multiprocessing.set_forkserver_preload(PRELOADED)
    start = multiprocessing.get_context("forkserver" if case.forked else "spawn")
    with contextlib.ExitStack() as stack:
        pools = [
            stack.enter_context(concurrent.futures.ProcessPoolExecutor(1, start)) for _ in sides
        ]
        units = [
            pool.submit(_prepare, side).result() for pool, side in zip(pools, sides, strict=True)
        ]
        rounds = [
            [pool.submit(_time_call).result() for pool in pools] for _ in range(case.repeats + 1)
        ]
        reports = [pool.submit(_report).result() for pool in pools]
    results = []
    for side, count, times, report in zip(
        sides, units, zip(*rounds, strict=True), reports, strict=True
    ):
        each = [seconds / count for seconds in times[1:] or times]
        timing = {"s": statistics.median(each), "first_call_s": times[0], "all_s": each}
        results.append({"side": side.name, **timing, **report})
    ours, peers = results[0], results[1 : 1 + len(case.peers)]
    peer = min(peers, key=lambda result: result["s"], default={})
    row = {"name": case.name, "peer": peer.get("side")}
    for field in ("s", "first_call_s", "quality", "peak_memory_mb"):
        row |= {f"ours_{field}": ours[field], f"peer_{field}": peer.get(field)}
    if case.limit:
        row["limit_s"] = results[-1]["s"]
    if operations := ours["operations"] or results[-1]["operations"]:
        row["peak_flops"] = matmul_peak(operations[1])
        row["share_of_peak"] = operations[0] / ours["s"] / row["peak_flops"]
    return row | {"sides": results}


@functools.cache
def matmul_peak(dtype: str) -> float:
    """Operations a second, in the quickest of a few large products on all cores."""
    row = measure(Case("peak", Side("BLAS", "peak:square_product", {"dtype": dtype})))
    return 2 * peak.SIZE**3 / min(row["sides"][0]["all_s"])


def _prepare(side: Side) -> int:
    module, function = side.function.split(":")
    work: Work = getattr(importlib.import_module(f"{__package__}.{module}"), function)(
        **side.arguments
    )
    _worker.update(work=work, prepared_mb=_peak_memory_mb())
    return work.units


def _time_call() -> float:
    _worker.pop("result", None)
    time.sleep(_SETTLE_SECONDS)
    start = time.perf_counter()
    _worker["result"] = _worker["work"].call()
    return time.perf_counter() - start


def _report() -> dict[str, Any]:
    memory = {"peak_memory_mb": _peak_memory_mb(), "prepared_memory_mb": _worker["prepared_mb"]}
    work = _worker.pop("work")  # so that its scratch folders go, even in a forked process
    quality = {name: float(value) for name, value in work.quality(_worker["result"]).items()}
    return {"quality": quality, "operations": work.operations, **memory}


def _peak_memory_mb() -> float:
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(who).ru_maxrss for who in whose)
    return round(peak / (2**20 if sys.platform == "darwin" else 2**10), 1)
