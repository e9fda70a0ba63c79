import numpy as np
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from bnn_jax.links import link_graph
from bnn_jax.links.splits import link_splits, row_splits, sample_part
from tests.cdmca import poster


def matrix(block):
    return block.multiply(np.eye(block.shape[1]))


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 1000), st.floats(0, 0.3), st.integers(1, 4))
def test_row_splits_keep_pairs_and_groups_apart(seed, density, group_size):
    w, groups = poster.random_links(61, 43, seed, density), np.arange(61) // group_size
    graph = link_graph({(0, 1): None, (1, 2): w}, [61, 61, 43])
    order = [np.zeros(n) for n in (61, 61, 43)]
    splits = list(row_splits(np.random.default_rng(seed), graph, order, 5, [groups, None, None]))
    assert len(splits) == 5
    for train, test in splits:
        assert not any(set(a) & set(b) for a, b in zip(train.rows, test.rows, strict=True))
        assert not set(groups[train.rows[0]]) & set(groups[test.rows[1]])
        np.testing.assert_array_equal(matrix(train.graph[1, 2]), w[np.ix_(*train.rows[1:])])


def test_link_splits_hold_out_both_directions_of_a_link_together():
    w = poster.random_links(23, 23)
    splits = list(link_splits(np.random.default_rng(0), link_graph(w, [23]), [23], 5))
    for train, test in splits:
        kept, held = matrix(train.graph[0, 0]), matrix(test.graph[0, 0])
        np.testing.assert_array_equal(kept + held, w)
        assert not (kept * (held + held.T)).any()
    np.testing.assert_array_equal(sum(matrix(test.graph[0, 0]) for _, test in splits), w)


def test_a_sample_of_a_sparse_graph_keeps_links():
    graph = link_graph(scipy.sparse.eye_array(100_000, k=17), [100_000] * 2)
    part = sample_part(0, graph, [100_000] * 2, 50)
    assert len(part.rows[0]) == part.graph[0, 1].degrees().sum() == 50
