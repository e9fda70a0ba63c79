import numpy as np
import pytest

from bnn_jax import CCA, CDMCA, same_label


def planted(seed, rows, columns, strengths):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, rows, columns))
    shared = rng.normal(size=(rows, len(strengths))) * strengths
    x[:, : len(strengths)] += shared
    y[:, : len(strengths)] += shared
    return [x, y]


@pytest.mark.parametrize("rows", [50, 200])
@pytest.mark.parametrize("strengths", [[3], [3, 2]])
def test_exactly_the_real_components_are_significant(rows, strengths):
    p = CCA(4).permutation_test(planted(1, rows, 8, strengths), n_permutations=99)
    assert list(p <= 0.05) == [k < len(strengths) for k in range(4)]
    assert (np.diff(p) >= 0).all() and p[0] == 0.01


def test_false_alarms_are_as_rare_as_promised():
    p = np.array(
        [CCA(2).permutation_test(planted(s, 25, 4, [4]), n_permutations=19) for s in range(60)]
    )
    null = [CCA(1).permutation_test(planted(s, 25, 4, []), n_permutations=19)[0] for s in range(60)]
    for values in (p[:, 1], np.array(null)):
        assert np.mean(values <= 0.1) < 0.2 and values.mean() > 0.4


def test_groups_are_shuffled_whole():
    owner = np.repeat(np.arange(15), 6)
    views = [
        x[owner] + 0.1 * y
        for x, y in zip(planted(0, 15, 4, []), planted(1, 90, 4, []), strict=True)
    ]
    assert CCA(1).permutation_test(views, n_permutations=39)[0] < 0.05
    assert CCA(1).permutation_test(views, groups=owner, n_permutations=39)[0] > 0.1
    for links in ({(0, 1): None}, np.eye(90)):  # one view's groups are enough
        assert CDMCA(1).permutation_test(views, links, [owner, None], n_permutations=39)[0] > 0.1
    with pytest.raises(ValueError, match="equal size"):
        CCA(1).permutation_test(views, groups=np.arange(90) < 40)


def test_links_with_uneven_degrees():
    labels = np.random.default_rng(0).choice(4, 120, p=[0.5, 0.3, 0.1, 0.1])
    x, y = planted(2, 120, 5, [])
    x[:, 0] += 2 * (labels == 0)
    y[:, 1] += 2 * (labels == 0)
    p = CDMCA(2).permutation_test([x, y[:90]], same_label(labels, labels[:90]), n_permutations=59)
    assert p[0] < 0.05 < p[1]
