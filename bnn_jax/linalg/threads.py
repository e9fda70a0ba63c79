"""Sharing the cores among chunks, folds and views, where the matrices are too small for BLAS to.

NumPy and SciPy each bring a pool of BLAS threads that spin while idle. On small matrices the two
starve each other, and neither helps with the element-wise work in between.
"""

import collections
import contextlib
import contextvars
import functools
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
import threadpoolctl

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MAX_SMALL_WIDTH = 2000
_MIN_CELLS = 50_000  # with fewer, threads would only fight over the interpreter
_MAX_WORKERS = 8
_pool: contextvars.ContextVar[tuple[ThreadPoolExecutor, int] | None]
_pool = contextvars.ContextVar("pool", default=None)
_blas_is_limited = threading.Lock()


@contextlib.contextmanager
def shared_cores(shapes: Sequence[tuple[int, int]]) -> Iterator[None]:
    """Inside, `in_parallel` has the threads that BLAS had, for tables of middling `shapes`.

    BLAS's thread count belongs to the whole process, so only one caller at a time changes it.
    """
    width = sum(min(shape) for shape in shapes)
    if width > _MAX_SMALL_WIDTH or not _blas_is_limited.acquire(blocking=False):
        yield
        return
    with contextlib.ExitStack() as stack:
        stack.callback(_blas_is_limited.release)
        workers = min(_MAX_WORKERS, max((b["num_threads"] for b in _blas().info()), default=1))
        stack.enter_context(_blas().limit(limits=1))
        if workers > 1 and sum(map(math.prod, shapes)) >= _MIN_CELLS:
            executor = stack.enter_context(ThreadPoolExecutor(workers))
            stack.callback(_pool.reset, _pool.set((executor, workers)))
        yield


def in_parallel(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """`map`, in order and with few results in memory at once. A nested call runs in turn."""
    pool, items = _pool.get(), list(items)
    if pool is None or len(items) < 2:
        yield from map(function, items)
        return
    executor, workers = pool
    pending: collections.deque[Future] = collections.deque()
    for item in items:
        pending.append(executor.submit(contextvars.Context().run, function, item))
        if len(pending) > 2 * workers:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@functools.cache
def _blas() -> threadpoolctl.ThreadpoolController:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")
