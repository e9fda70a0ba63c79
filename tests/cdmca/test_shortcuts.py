"""Each quick path against the general one that it stands in for."""

import numpy as np
import pytest
import scipy.sparse

from bnn_jax.cdmca import permutation, streaming
from bnn_jax.cdmca.dataset import scaled_dataset
from bnn_jax.cdmca.decomposition import components
from bnn_jax.cdmca.problem import decompose_moments, direct_components
from bnn_jax.cdmca.settings import Settings
from bnn_jax.linalg import moments as products
from bnn_jax.linalg.table import Table
from bnn_jax.links import Sparse, link_graph


def views(*widths):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(53, 3))
    return [rng.normal(shared @ rng.normal(size=(3, width))) for width in widths]


def paired_moments(tables):
    data = scaled_dataset(tables, link_graph(None, [53] * len(tables)), None, "range")
    return streaming.stream_moments(data.graph, data.tables), data.n_columns


@pytest.mark.parametrize("widths", [(7, 5), (7, 5, 11)])
@pytest.mark.parametrize("constraint", ["degree", "identity"])
@pytest.mark.parametrize("amount", [0, 0.3])
def test_the_direct_solution_is_that_of_the_spectra(widths, constraint, amount):
    tables, settings = views(*widths), Settings(3, constraint=constraint)
    tables[0][:, 2] = 4
    arguments = settings, *paired_moments(tables), [amount] * len(widths)
    direct = direct_components(*arguments)
    general = components(decompose_moments(*arguments), 3, arguments[-1], constraint)
    np.testing.assert_allclose(direct.eigenvalues, general.eigenvalues)
    np.testing.assert_allclose(direct.deviations, general.deviations)
    for own, other in zip(direct.weights, general.weights, strict=True):
        np.testing.assert_allclose(np.abs(own), np.abs(other), atol=1e-9)


@pytest.mark.parametrize(("amount", "n_components"), [(0, 1), (0.3, 3)])
def test_there_is_no_direct_solution_where_the_rank_matters(amount, n_components):
    x, y = views(7, 2)
    moments = paired_moments([x, np.c_[y, y.sum(axis=1)]])
    assert direct_components(Settings(n_components), *moments, [amount] * 2) is None


def test_shuffled_pairs_give_the_statistics_of_the_same_links_listed():
    settings, order = Settings(3), {1: np.random.default_rng(1).permutation(53)}

    def statistics(links):
        data = scaled_dataset(views(7, 5), link_graph(links, [53, 53]), None, "range")
        observed = streaming.stream_moments(data.graph, data.tables)
        frames = permutation._frames(settings, data, observed)
        return permutation._statistic(data, observed, frames, 3)(order)

    np.testing.assert_allclose(statistics(None), statistics(scipy.sparse.eye_array(53)))


@pytest.mark.parametrize("most_cells", [0, 10**6])
@pytest.mark.parametrize("offset", [0, 100])
def test_listed_links_multiply_a_view_in_place_loaded_or_row_by_row(
    offset, most_cells, monkeypatch
):
    monkeypatch.setattr(streaming, "_MOST_CELLS_LOADED", most_cells)
    left, right = (Table.by_range(x + offset) for x in views(7, 5))
    links = scipy.sparse.random_array((53, 53), density=0.1, rng=0)
    assert right.multiplies_in_place == (offset == 0)
    np.testing.assert_allclose(
        streaming._cross(Sparse.from_matrix(links), left, right),
        left.read().T @ (links @ right.read()),
    )


def test_sparse_products_add_up_over_chunks(monkeypatch):
    monkeypatch.setattr(products, "_SPARSE_CHUNK_ROWS", 10)
    tables, weights = [x * (x > 0) for x in views(7, 5)], np.arange(53.0)
    sparse = [Table.plain(scipy.sparse.csr_array(x)) for x in tables]
    both = np.hstack(tables)
    sums, squares = products.sums_and_products(sparse, weights)
    np.testing.assert_allclose(sums, weights @ both)
    np.testing.assert_allclose(squares, both.T @ (weights[:, None] * both))


def test_a_null_direction_does_not_pass_for_the_best_of_negative_eigenvalues():
    kind = np.arange(12) % 3
    graph = link_graph(kind[:, None] != kind, [12])
    for seed in range(10):  # the null direction's rounding has either sign
        x = np.eye(3)[kind] @ np.random.default_rng(seed).random((3, 3))
        moments = streaming.stream_moments(graph, [Table.by_range(x)])
        assert direct_components(Settings(1), moments, [3], [0.3]) is None
