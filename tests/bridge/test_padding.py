import jax
import numpy as np
import pytest
import scipy.sparse

from bnn_jax.bridge.batches import EpochShape, Pairs, negative_weights
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.epochs import draw_epoch, shuffled
from bnn_jax.bridge.padding import for_steps
from bnn_jax.bridge.problem import Problem, gather, make_problem, with_positives
from bnn_jax.bridge.sparse_rows import SparseRows
from bnn_jax.links import Dense, Paired, Sparse, same_label
from bnn_jax.links.samplers import Among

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
@pytest.mark.parametrize("table_cells", [0, 2**20])
def test_the_negatives_are_the_pairs_that_are_neither_linked_nor_drawn(
    links, linked, table_cells, monkeypatch
):
    monkeypatch.setattr("bnn_jax.bridge.padding._TABLE_CELLS", table_cells)
    padded = for_steps(Problem((X, X.T), {(0, 1): links})).graph[0, 1]
    left, right = np.array([10, 3, 0, 3, 4]), np.array([6, 0, 2, 5, 1])
    batch = Pairs((left, right), np.zeros(0, bool))
    found = jax.jit(lambda: negative_weights(None, TrainConfig(), padded, batch).within)()
    expected = ~linked[np.ix_(left, right)] & ~np.eye(5, dtype=bool)
    expected[1, 3] = expected[3, 1] = False  # row 3 was drawn with both
    np.testing.assert_array_equal(found, expected)


def test_sparse_rows_come_out_as_they_went_in():
    (view,) = for_steps(Problem((SparseRows.from_matrix(scipy.sparse.csr_array(X)),), {})).views
    rows = np.array([10, 4, 0, 10, 7])
    np.testing.assert_array_equal(jax.jit(gather)(view, rows), X[rows])


def test_links_within_a_view_are_padded_too():
    def program(n_rows):
        problem = make_problem([X[:n_rows]], scipy.sparse.eye_array(n_rows, k=1))
        return jax.tree.flatten(jax.tree.map(np.shape, for_steps(problem)))

    assert program(11) == program(8)


@pytest.mark.parametrize("n_rows", [67, 1626])
def test_the_shuffle_is_jaxs_own(n_rows):
    key = jax.random.key(n_rows)
    np.testing.assert_array_equal(shuffled(key, n_rows), jax.random.permutation(key, n_rows))


@pytest.mark.parametrize("pairs", [Paired(3), Dense(np.eye(3))])
def test_positives_among_some_rows_are_numbered_as_in_the_whole_views(pairs):
    among = Among(pairs, np.array([9, 2, 5]), np.array([0, 7, 1]))
    problem = with_positives(make_problem([X, X]), {(0, 1): among})
    epoch = draw_epoch(jax.random.key(0), problem, EpochShape(4, 8, 0))
    left, right = epoch[0, 1].rows
    assert set(zip(left.flat, right.flat, strict=True)) == {(9, 0), (2, 7), (5, 1)}
