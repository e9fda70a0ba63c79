"""The machine's matmul peak, against which the main kernels are measured."""

import numpy as np

from experiments.benchmarks.case import Work

SIZE = 2048


def square_product(dtype: str) -> Work:
    a, b, out = np.random.default_rng(0).random((3, SIZE, SIZE)).astype(dtype)
    return Work(lambda: np.matmul(a, b, out=out), lambda _: {})
