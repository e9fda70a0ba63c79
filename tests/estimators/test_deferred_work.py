"""What is put off for speed must give what doing it at once would."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from bnn_jax import CCA, CDMCA
from bnn_jax.cdmca import validation
from tests.cdmca import poster

X, Y = poster.related_views([41, 41], [9, 7], noise=3)

WITHOUT_JAX = """
import sys, threading
import numpy as np
from bnn_jax.cli.main import main
from bnn_jax.links import Sparse

for name in "xy":
    np.save(name, np.random.default_rng(ord(name)).random((30, 3)))
main(["fit", "--view=x.npy", "--view=y.npy", "--out=study", "--shrinkage=0", "--n_permutations=19"])
main(["match", "--view=x.npy", "--view=y.npy", "--model=study"])
assert not {"jax", "sklearn", "matplotlib"} & set(sys.modules)

links = Sparse.from_matrix(2 * np.eye(3))
importer = threading.Thread(target=__import__, args=["jax"])
importer.start()
while importer.is_alive():  # neither thread may wait for the other
    links.degrees()
import jax
assert jax.jit(lambda links: links.degrees())(links).tolist() == [2, 2, 2]
"""


def test_a_linear_study_needs_no_jax_and_links_are_pytrees_once_it_comes(tmp_path, pytestconfig):
    code = f"import sys; sys.path.insert(0, {str(pytestconfig.rootpath)!r}){WITHOUT_JAX}"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path, timeout=120)


@pytest.mark.parametrize("shrinkage", [0.1, "auto"])
def test_changing_the_input_after_fit_does_not_change_the_ranking(monkeypatch, shrinkage):
    links = np.eye(41) + (poster.random_links(41, 41, 0) > 0.9)
    x, y, w = X.copy(), Y.copy(), links.copy()
    late = CDMCA(3, shrinkage, None).fit([x, y], w)
    x[:], y[:], w[:] = x[::-1], 0, 1
    monkeypatch.setattr(validation, "_MOST_CELLS_KEPT", 0)
    at_once = CDMCA(3, shrinkage, None).fit([X, Y], links)
    np.testing.assert_array_equal(late.match(X, Y), at_once.match(X, Y))
    assert late.ranking_rules_ == at_once.ranking_rules_


@pytest.mark.parametrize(("links", "groups"), [(None, None), (np.eye(41), np.arange(41) // 2)])
def test_folds_that_cannot_be_made_are_refused_by_fit(links, groups):
    with pytest.raises(ValueError, match='holdout="rows"'):
        CDMCA(3, 0.1, None, holdout="links").fit([X, Y], links, groups)


@pytest.mark.parametrize("weighting", ["lpcca", "alpcca", "blm"])
@pytest.mark.parametrize("shrinkage", [0.1, "auto"])
def test_methods_for_paired_rows_hold_out_bare_identities_with_their_partners(weighting, shrinkage):
    model = CDMCA(2, shrinkage, weighting=weighting).fit([X, np.eye(41)])
    assert np.isfinite(model.match(X, np.eye(41))[1]).all()


def test_a_pickle_holds_no_fitted_rows():
    model = CCA(3, 0.1).fit([X, Y])
    stored = pickle.dumps(model)
    assert X[5].tobytes() not in stored
    np.testing.assert_array_equal(pickle.loads(stored).match(X, Y), model.match(X, Y))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("n_components", [1, 3])
def test_a_bad_cell_in_new_rows_is_named_by_every_call(bad, form, n_components):
    model, y = CCA(n_components, 0.1).fit([X, Y]), Y.copy()
    y[17, 4] = bad
    y = form(y)
    for call in (
        lambda: model.transform([X, y]),
        lambda: model.score([X, y]),
        lambda: model.predict(y, view=1),
        lambda: model.match(X, y),
        lambda: model.match(y, X, views=(1, 0)),
    ):
        with pytest.raises(ValueError, match=r"View 1 holds .* at row 17, column 4"):
            call()


def test_a_bad_cell_is_named_as_in_the_frame_that_was_passed():
    x = pd.DataFrame(X, columns=list("abcdefghi"))
    model, new = CCA(2, 0.1).fit([x, Y]), x.iloc[:, ::-1].copy()
    new.loc[3, "h"] = np.nan
    with pytest.raises(ValueError, match=r"row 3, column 1 \('h'\)"):
        model.transform(new, view=0)
