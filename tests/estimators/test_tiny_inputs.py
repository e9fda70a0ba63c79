import warnings

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from bnn_jax import CDMCA, same_label

REFUSALS = ("is constant", "rank", "all zero", "share no label", "too few")


@settings(max_examples=60)
@given(
    st.integers(0, 10_000),
    st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=1, max_size=3),
    st.sampled_from(["auto", None, 2, "full"]),
)
def test_degenerate_tables_give_finite_results_or_a_clear_refusal(seed, shapes, locality):
    rng = np.random.default_rng(seed)
    views = [rng.integers(0, 2, shape) for shape in shapes]
    model = CDMCA(int(rng.integers(1, 3)), locality=locality)
    with warnings.catch_warnings(action="error"):
        try:
            links = {
                (0, e): rng.random((len(views[0]), len(x))) < 0.4
                if seed % 2
                else same_label(*(rng.integers(0, 3, len(y)) for y in (views[0], x)))
                for e, x in enumerate(views)
                if e or len(views) == 1
            }
            results = model.fit_transform(views, links)
            results += [model.correlations_, model.predict(views[0]), model.loadings_[0]]
            results += [model.match(views[0], views[min(1, len(views) - 1)])[1]]
            results += [model.permutation_test(views, links, n_permutations=3)]
            results += [model.cross_validate(views, links)]
        except ValueError as error:
            assert any(refusal in str(error) for refusal in REFUSALS), error
        else:
            assert all(np.isfinite(result).all() for result in results)
