import jax
import numpy as np
import pytest
import scipy.sparse

from bnn_jax.bridge.batches import Pairs, negative_weights
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.padding import padded_problem
from bnn_jax.bridge.problem import gather
from bnn_jax.bridge.sparse_rows import SparseRows
from bnn_jax.links import Dense, Sparse, same_label

rng = np.random.default_rng(0)
X = (rng.random((11, 7)) * (rng.random((11, 7)) < 0.4)).astype(np.float32)
X[4] = 0
A, B = rng.integers(0, 3, 11), rng.integers(0, 3, 7)


@pytest.mark.parametrize(
    ("links", "linked"),
    [
        (Sparse.from_matrix(X), X > 0),
        (Sparse.from_matrix(X.T).transpose(), X > 0),
        (Dense(X), X > 0),
        (same_label(A, B), A[:, None] == B),
    ],
)
def test_the_negatives_are_the_pairs_that_are_neither_linked_nor_drawn(links, linked):
    padded = padded_problem([X, X.T], {(0, 1): links}).graph[0, 1]
    left, right = np.array([10, 3, 0, 3, 4]), np.array([6, 0, 2, 5, 1])
    batch = Pairs((left, right), np.zeros(0, bool))
    found = jax.jit(lambda: negative_weights(None, TrainConfig(), padded, batch).within)()
    expected = ~linked[np.ix_(left, right)] & ~np.eye(5, dtype=bool)
    expected[1, 3] = expected[3, 1] = False  # row 3 was drawn with both
    np.testing.assert_array_equal(found, expected)


def test_sparse_rows_come_out_as_they_went_in():
    (view,) = padded_problem([SparseRows.from_matrix(scipy.sparse.csr_array(X))], {}).views
    rows = np.array([10, 4, 0, 10, 7])
    np.testing.assert_array_equal(jax.jit(gather)(view, rows), X[rows])
