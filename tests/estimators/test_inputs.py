import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from bnn_jax import CCA, CDMCA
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
