import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from sklearn.datasets import load_breast_cancer

from bnn_jax import CCA, CDMCA, same_label
from bnn_jax.cdmca import weightings
from bnn_jax.cdmca.solver import solve, transform
from bnn_jax.links import Dense, Paired, Sparse
from bnn_jax.links.heat import heat_kernel
from tests.cdmca import poster

VIEWS = poster.related_views([31, 23, 29], [5, 3, 4])
BLOCKS = {
    (0, 0): poster.random_links(31, 31, 1),
    (0, 1): poster.random_links(31, 23, 2),
    (1, 2): poster.random_links(23, 29, 3),
}


def embeddings(solution, views):
    return [np.asarray(transform(solution, x, d)) for d, x in enumerate(views)]


def paired(x, y, k):
    return solve([x, y], {(0, 1): Paired(len(x))}, k)


@pytest.mark.parametrize("shrinkage", [0.0, (0.2, 0.0, 1.0)])
def test_three_views_with_weights_between_and_within(shrinkage):
    graph = {pair: Dense(w) for pair, w in BLOCKS.items()} | {
        (0, 1): Sparse.from_matrix(BLOCKS[0, 1])
    }
    solution = solve(VIEWS, graph, 3, jnp.broadcast_to(jnp.float32(shrinkage), 3), scale=None)
    values, expected = poster.cdmca(VIEWS, BLOCKS, 3, shrinkage)
    assert solution.weights[0].dtype == jnp.float32
    np.testing.assert_allclose(solution.eigenvalues, values, atol=1e-5)
    poster.assert_same_space(embeddings(solution, VIEWS), expected, atol=1e-3)
    np.testing.assert_allclose(
        solution.correlations, poster.link_correlations(expected, BLOCKS), atol=1e-4
    )


@pytest.mark.parametrize("scale", ["range", "std"])
def test_equals_the_estimator_signs_included(scale):
    links = same_label(np.arange(31) % 4, np.arange(23) % 5)
    solution = solve(VIEWS[:2], {(0, 1): links}, 2, 0.3, scale)
    model = CDMCA(2, 0.3, None, scale=scale).fit(VIEWS[:2], links)
    for ours, theirs in zip(solution.weights, model.weights_, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_the_proposal_under_vmap():
    x, y = (np.stack([poster.related_views([n], [3], s)[0] for s in range(3)]) for n in (13, 11))
    w = np.stack([poster.random_links(13, 11, seed) for seed in range(3)])

    def one(x, y, w):
        graph = weightings.proposal({(0, 1): Dense(w)}, [heat_kernel(x, 5.0), heat_kernel(y, 7.0)])
        return solve([x, y], graph, 2).eigenvalues

    for values, (a, b, links) in zip(
        jax.jit(jax.vmap(one))(x, y, w), zip(x, y, w, strict=True), strict=True
    ):
        v = poster.kernel(a, 5) @ links @ poster.kernel(b, 7)
        np.testing.assert_allclose(values, poster.cdmca([a, b], {(0, 1): v}, 2)[0], atol=1e-4)


def test_units_and_offsets_do_not_matter_in_float32():
    h = scipy.linalg.hadamard(8)[:, 1:].astype(np.float32)
    x, y = h[:, :2], h[:, :2] * np.float32([0.8, 0.6]) + h[:, 2:4] * np.float32([0.6, 0.8])
    for changed in (x, x * np.float32([1, 1e4]), x + np.float32(1e5)):
        np.testing.assert_allclose(paired(changed, y, 2).correlations, [0.8, 0.6], atol=1e-5)


def test_ill_conditioned_columns_in_float32():
    data = load_breast_cancer().data.astype(np.float32)
    x, y = data[:, :15].copy(), data[:, 15:]
    x[:, 1] = x[:, 0] + np.float32(1e-3) * x[:, 1]  # a real direction, 1e-7 of the variance
    exact = np.cos(scipy.linalg.subspace_angles(*(v - v.mean(0) for v in map(np.float64, (x, y)))))
    np.testing.assert_allclose(paired(x, y, 15).eigenvalues, exact[::-1], atol=3e-4)


@pytest.mark.parametrize("n_views", [2, 3])
def test_rank_deficient_views_just_work(n_views):
    x, *others = poster.related_views([101] * n_views, [2, 6, 3][:n_views])
    one_hot, parts = np.eye(3)[np.arange(101) % 3], np.c_[np.abs(x), np.ones(101)]
    parts /= parts.sum(1, keepdims=True)
    messy = np.c_[x, x @ [1.5, -2], np.full(101, 0.1), one_hot, parts]
    graph = {(0, e): Paired(101) for e in range(1, n_views)}
    clean = [np.c_[x, one_hot[:, :2], parts[:, :2]], *others]
    expected = poster.cdmca(clean, dict.fromkeys(graph, np.eye(101)), 4)[0]
    np.testing.assert_allclose(solve([messy, *others], graph, 4).eigenvalues, expected, atol=1e-4)


def test_wide_views_and_components_beyond_the_rank():
    views = poster.related_views([7, 7], [41, 13])
    solution = solve(views, {(0, 1): Paired(7)}, 8, 0.5)
    expected = CCA(6, 0.5).fit(views).eigenvalues_
    np.testing.assert_allclose(solution.eigenvalues, [*expected, 0, 0], atol=1e-4)
    assert not solution.weights[0][:, 6:].any()


@pytest.mark.parametrize("platform", ["tpu", "cuda"])
def test_every_product_asks_for_full_precision(platform):
    def run(x, y, w):
        graph = weightings.proposal({(0, 1): Dense(w)}, [heat_kernel(x), heat_kernel(y)])
        return transform(solve([x, y], graph, 2), x, 0)

    exported = jax.export.export(jax.jit(run), platforms=[platform])
    text = exported(*map(np.float32, (*VIEWS[:2], BLOCKS[0, 1]))).mlir_module()
    products = [line for line in text.splitlines() if "stablehlo.dot_general" in line]
    assert products and all("HIGHEST" in line for line in products)
    assert "f64" not in text and "callback" not in text


def test_wrong_shapes_are_named():
    with pytest.raises(ValueError, match=r"need \(31, 23\)"):
        solve(VIEWS[:2], {(0, 1): Paired(31)}, 2)


def test_a_column_of_totals_that_varies_only_by_rounding_gets_no_weight():
    x, y = np.random.default_rng(0).random((2, 50, 7), np.float32)
    totals = (x / x.sum(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    assert np.ptp(totals) > 0
    solution = paired(np.hstack([x, totals]), y, 2)
    assert not solution.weights[0][-1].any()
    np.testing.assert_allclose(solution.correlations, paired(x, y, 2).correlations, atol=1e-5)


@pytest.mark.parametrize("gap", [1, 0.3, 0.2, 0.1, 0.01])
def test_both_sides_of_the_switch_to_a_second_product_are_precise(gap):
    x, y = np.random.default_rng(0).normal(size=(2, 569, 15)).astype(np.float32)
    y[:, 0] += x[:, 1]
    x[:, 1] = x[:, 0] + np.float32(gap) * x[:, 1]
    exact = np.cos(scipy.linalg.subspace_angles(*(v - v.mean(0) for v in map(np.float64, (x, y)))))
    np.testing.assert_allclose(paired(x, y, 15).eigenvalues, exact[::-1], atol=2e-5)
