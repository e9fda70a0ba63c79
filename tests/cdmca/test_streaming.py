import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from bnn_jax import CCA, CDMCA, same_label
from bnn_jax.linalg import table
from tests.cdmca import poster

quick = settings(max_examples=15, deadline=None, derandomize=True, database=None)


def peak_megabytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@quick
@given(st.integers(0, 1000), st.floats(0, 1), st.lists(st.booleans(), min_size=3, max_size=3))
def test_any_mix_of_links_and_storage_in_tiny_chunks(seed, shrinkage, sparse):
    views = poster.related_views([67, 67, 53], [4, 3, 5], seed)
    views = [np.maximum(views[0], 0), views[1] + 100, views[2]]
    left, right = np.arange(67) % 5, np.arange(53) % 7
    within, between = poster.random_links(53, 53, seed), poster.random_links(53, 67, seed + 1)
    links = {
        (0, 1): None,
        (0, 2): same_label(left, right),
        (2, 1): scipy.sparse.coo_array(between),
        (2, 2): within,
    }
    blocks = {
        (0, 1): np.eye(67),
        (0, 2): 1.0 * (left[:, None] == right),
        (1, 2): between.T,
        (2, 2): within,
    }
    stored = [scipy.sparse.csc_matrix(x) if s else x for x, s in zip(views, sparse, strict=True)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "_CHUNK_CELLS", 1)
        model = CDMCA(3, shrinkage, None, scale=None).fit(stored, links)
    values, expected = poster.cdmca(views, blocks, 3, shrinkage)
    np.testing.assert_allclose(model.eigenvalues_, values, atol=1e-8)
    poster.assert_same_space(model.transform(stored), expected, 1e-5)
    np.testing.assert_allclose(
        model.correlations_, poster.link_correlations(expected, blocks), atol=1e-6
    )


@quick
@given(st.integers(0, 1000), st.sampled_from(["range", "std"]))
def test_an_integer_weight_equals_that_many_repeats(seed, scale):
    x, y = poster.related_views([19, 13], [3, 4], seed)
    counts = np.random.default_rng(seed).integers(0, 4, (19, 13)) * (
        poster.random_links(19, 13) > 0
    )
    counts[0] = 0
    x[0] = 1e6  # a row without links has no say
    i, j = (np.repeat(rows, counts[counts > 0]) for rows in np.nonzero(counts))
    linked = CDMCA(2, 0.2, None, scale=scale).fit([x, y], counts)
    repeated = CCA(2, 0.2, scale=scale).fit([x[i], y[j]])
    np.testing.assert_allclose(
        linked.transform(x, view=0), repeated.transform(x, view=0), 1e-6, 1e-9
    )


@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_array])
def test_wide_views_in_the_row_space_equal_the_column_space(storage):
    views = poster.related_views([23, 19], [61, 43])
    w = poster.random_links(23, 19)
    model = CDMCA(3, (0.4, 0.7), None, scale=None).fit([storage(x) for x in views], w)
    new = [np.vstack([x, x[:5] ** 2]) for x in views]
    expected = poster.cdmca(new, {(0, 1): np.pad(w, (0, 5))}, 3, (0.4, 0.7))[1]
    poster.assert_same_space(model.transform(new), expected)


def test_very_wide_views_form_no_covariance():
    views = poster.related_views([40, 40], [20_000, 9])
    assert peak_megabytes(lambda: CCA().fit(views)) < 50  # the covariance would take 3,000


def test_sparse_views_stay_sparse():
    x = scipy.sparse.random_array((100_000, 300), density=0.005, format="csr", rng=0)
    assert peak_megabytes(lambda: CCA().fit([x, x[:, ::-1]]).transform([x, x])) < 60  # dense: 230


def test_memory_maps_stream_through(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "_CHUNK_CELLS", 2**15)
    x = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float64, (60_000, 128))
    x[:] = np.random.default_rng(0).random(x.shape)
    links = scipy.sparse.eye_array(60_000) + scipy.sparse.eye_array(60_000, k=3)
    assert peak_megabytes(lambda: CDMCA(2, 0.1, None).fit([x, x], links)) < x.nbytes / 2**20 / 3


@pytest.mark.parametrize("locality", [5, "full"])
def test_locality_stores_nothing_of_size_rows_by_rows(locality, monkeypatch):
    monkeypatch.setattr(table, "_CHUNK_CELLS", 2**17)
    views, labels = poster.related_views([4000, 4000], [3, 3]), np.arange(4000) % 3
    fit = CDMCA(2, 0, locality).fit
    assert peak_megabytes(lambda: fit(views, same_label(labels, labels))) < 50  # V would take 122


@pytest.mark.parametrize(
    ("shape", "locality", "message"),
    [
        ((20_000, 20_000), None, "limit is 10,000.*TruncatedSVD"),
        ((40_000, 2), "full", "locality=10"),
        ((40_000, 2), 5000, "Use fewer"),
    ],
)
def test_past_a_limit_it_refuses_and_says_what_to_do(shape, locality, message):
    x = scipy.sparse.eye_array(*shape)
    with pytest.raises(ValueError, match=message):
        CDMCA(locality=locality).fit([x, x])
