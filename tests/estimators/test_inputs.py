import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from bnn_jax import CCA, CDMCA, AlignedViews, same_label
from tests.cdmca import poster

X, Y = (np.round(view) for view in poster.related_views([41, 41], [3, 4]))
W = poster.random_links(41, 41)
IDS = [f"row{i}" for i in range(41)]
FRAME = pd.DataFrame(X, IDS, ["a", "b", "c"])


def with_cell(array, value, at=(2, 1)):
    changed = array.copy()
    changed[at] = value
    return changed


@pytest.mark.parametrize(
    "convert",
    [
        jnp.asarray,
        lambda x: jnp.asarray(x, jnp.bfloat16),
        np.ndarray.tolist,
        np.int8,
        np.float16,
        np.longdouble,
        np.asfortranarray,
        scipy.sparse.coo_matrix,
        lambda x: scipy.sparse.lil_array(np.int8(x)),
        lambda x: pd.DataFrame(x).convert_dtypes(),
    ],
)
def test_every_container_gives_the_same_numpy_result(convert):
    embedding = CCA().fit_transform([convert(X), Y])[0]
    assert type(embedding) is np.ndarray
    np.testing.assert_allclose(embedding, CCA().fit_transform([X, Y])[0], atol=1e-9)


def test_inputs_are_left_as_they_were():
    x, links = X.copy(), scipy.sparse.csr_array(W)
    links.data[0], x.flags.writeable = 0, False
    stored = links.data.copy()
    CDMCA(locality=3).fit([x, Y], links)
    np.testing.assert_array_equal(links.data, stored)


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (FRAME.assign(b="007"), r"'007'.* row 0, column 1 \('b'\)"),
        (FRAME.convert_dtypes().mask(X[3, 2] == FRAME), "View 0 holds"),
        (np.ma.masked_array(X, with_cell(0 * X, 1)), "NaN at row 2, column 1"),
        (scipy.sparse.csr_array(with_cell(X, np.inf)), "infinite value at row 2, column 1"),
        (X * 1j, "complex"),
        (X[:, :, None], "Flatten"),
        (X[:, :0], "at least one"),
        ([[1, 2], [3]], "ragged"),
        (np.ones((41, 2)), "View 0 is constant"),
    ],
)
def test_bad_views(view, message):
    with pytest.raises(ValueError, match=message):
        CCA().fit([view, Y])


@pytest.mark.parametrize("storage", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(
    ("links", "message"),
    [
        (with_cell(W, -1), "negative weight, -1.0, at row 2, column 1"),
        (with_cell(W, np.nan), "non-finite.* at row 2, column 1"),
        (with_cell(W, np.inf), "non-finite"),
        (0 * W, "all zero"),
        (W[:, :40], r"shape \(41, 40\), but the views need \(41, 41\)"),
    ],
)
def test_bad_links(links, message, storage):
    with pytest.raises(ValueError, match=message):
        CDMCA().fit([X, Y], storage(links))


@pytest.mark.parametrize(
    ("links", "message"),
    [
        (W, "which of the 3 views"),
        ({(0, 1): W}, "View 2 has no links"),
        ({(0, 3): W}, "below 3"),
        ({(0, 1): W, (1, 0): W, (1, 2): W}, "count in both directions"),
    ],
)
def test_bad_graphs(links, message):
    with pytest.raises(ValueError, match=message):
        CDMCA().fit([X, Y, X], links)


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": 0},
        {"n_components": 1.5},
        {"shrinkage": 2},
        {"shrinkage": np.nan},
        {"shrinkage": [0, 0, 0]},
        {"locality": 0},
        {"locality": "near"},
        {"bandwidth": 0},
        {"scale": True},
        {"constraint": "none"},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        CDMCA(**options).fit([X, Y])


def test_ids_that_match_nothing_are_reported():
    other = pd.DataFrame(Y, ["stranger", *IDS[1:]])
    with pytest.raises(
        ValueError, match=r"only in view 0: \['row0'\]; only in view 1: \['stranger'\]"
    ):
        CCA().fit([FRAME, other])


def test_links_and_groups_with_ids_are_joined_by_them():
    y, groups = pd.DataFrame(Y, IDS), pd.Series(np.arange(41) // 3, IDS)
    expected = CDMCA(locality=None).cross_validate([X, Y], W, groups.to_numpy())
    links = pd.DataFrame(W, IDS, IDS).iloc[::-1, ::-1]
    actual = CDMCA(locality=None).cross_validate([FRAME, y], links, groups[::-1])
    np.testing.assert_allclose(actual, expected)
    assert CCA().fit([FRAME, y[::-1]], {(0, 1): None}).score([X, Y]) == pytest.approx(
        CCA().fit([X, Y]).score([X, Y])
    )


def test_columns_are_matched_by_name():
    model = CCA().fit([FRAME, Y])
    np.testing.assert_array_equal(
        model.transform(FRAME[["c", "a", "b"]], view=0), model.transform(X, view=0)
    )
    with pytest.raises(ValueError, match=r"missing \['b'\], unexpected \['B'\]"):
        model.transform(FRAME.rename(columns={"b": "B"}), view=0)
    with pytest.raises(ValueError, match="fitted with 3 columns, but got 4"):
        model.transform([Y, X])


def test_groups_of_the_wrong_length():
    with pytest.raises(ValueError, match="40 labels, but view 0 has 41 rows"):
        CCA().fit([X, Y], groups=np.arange(40))


def test_labels_with_ids_are_joined_by_them():
    labels, y = pd.Series(X[:, 0] // 2, IDS), pd.DataFrame(Y, IDS)
    expected = CDMCA().fit([X, Y], same_label(*[labels.to_numpy()] * 2)).correlations_
    for links in (same_label(labels[::-1], labels), {(1, 0): same_label(labels, labels)}):
        np.testing.assert_allclose(CDMCA().fit([FRAME, y[::-1]], links).correlations_, expected)


@pytest.mark.parametrize("wrap", [list, AlignedViews])
def test_frames_with_ids_meet_even_after_a_frame_without(wrap):
    views = [pd.DataFrame(X**2), FRAME, pd.DataFrame(Y, IDS)[::-1]]
    expected = CCA().fit([X**2, X, Y]).correlations_
    np.testing.assert_allclose(CCA().fit(wrap(views)).correlations_, expected)


def test_a_plain_index_against_some_of_its_own_numbers_is_ambiguous():
    with pytest.raises(ValueError, match=r"only in view 0: \[0\]; only in view 1: \[41\]"):
        CCA().fit([pd.DataFrame(X), pd.DataFrame(Y, range(1, 42))[::-1]])
    with pytest.raises(ValueError, match="41 rows and view 1 has 40"):
        CCA().fit([pd.DataFrame(X), pd.DataFrame(Y[:40])])


def test_groups_follow_the_rows_of_their_own_view():
    order, groups = np.random.default_rng(0).permutation(41), np.arange(41) // 3
    y, expected = pd.DataFrame(Y, IDS), CCA().cross_validate([X, Y], groups=groups)
    for views, given in [
        ([FRAME, y.iloc[order]], [None, groups[order]]),
        ([X, y], pd.Series(groups, IDS).iloc[order]),
    ]:
        np.testing.assert_allclose(CCA().cross_validate(views, groups=given), expected)


@pytest.mark.parametrize("names", [[400, 550, 700], [0, 1, 2], ["age", 1, 2.5]])
def test_numbers_are_column_names_too(names):
    frame = pd.DataFrame(X, columns=names)
    model = CCA().fit([frame, Y])
    for same in (frame.iloc[:, ::-1], pd.DataFrame(X)):
        np.testing.assert_array_equal(model.transform(same, view=0), model.transform(X, view=0))
    assert model.loadings(0).columns == [str(name) for name in names]


@pytest.mark.parametrize("options", [{}, {"scale": "std"}, {"scale": None, "shrinkage": 0}])
def test_a_column_that_varies_only_by_rounding_is_constant(options):
    shares = np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)
    totals = shares.sum(axis=1)
    assert np.ptp(totals) > 0
    embeddings = [
        CCA(**options).fit_transform([np.c_[shares, last], Y]) for last in (totals, np.ones(41))
    ]
    np.testing.assert_allclose(embeddings[0], embeddings[1], atol=1e-9)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_whose_squares_leave_float64(unit):
    actual = CCA().fit_transform([X * [unit, 1, 1], Y])
    np.testing.assert_allclose(actual, CCA().fit_transform([X, Y]), atol=1e-9)


@pytest.mark.parametrize("call", ["cross_validate", "permutation_test"])
def test_unscaled_unshrunk_columns_are_validated_as_they_are_fitted(call):
    validate = getattr(CCA(3, 0, scale=None), call)
    np.testing.assert_allclose(*(validate([X * [unit, 1, 1], Y]) for unit in (1e-9, 1e-5)), 1e-6)


@pytest.mark.parametrize("call", ["cross_validate", "permutation_test"])
def test_what_cannot_be_tested_is_refused(call):
    with pytest.raises(ValueError, match="at most 3"):
        getattr(CCA(4), call)([X, Y])
    for weighting in ("cdmca", "pca", "lpp"):
        with pytest.raises(ValueError, match="given no links"):
            getattr(CDMCA(weighting=weighting), call)([X])


def test_views_that_no_links_join_are_refused():
    with pytest.raises(ValueError, match="from view 0 to view 1"):
        CDMCA().fit([X, Y], {(0, 0): W, (1, 1): W})
