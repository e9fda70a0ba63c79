"""Two paired views whose relation no linear map sees. Every fit here shares one compiled step."""

import pathlib
import subprocess
import sys

import flax.linen as nn
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

from bnn_jax import CDMCA, BridgeNetwork, load
from bnn_jax.estimators.network import model as network_model
from tests.estimators.test_manual import run_examples


def squares(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.uniform(-1, 1, (n_rows, 5))
    y = np.c_[z[:, :2] ** 2, np.zeros((n_rows, 2))] + 0.1 * rng.normal(size=(n_rows, 4))
    return [1e6 + z * [1, 1e3, 1, 1e-3, 1], y]


TRAIN, TEST = squares(700), squares(2000, seed=1)


@pytest.fixture(scope="module")
def model():
    return BridgeNetwork(3).fit([pd.DataFrame(TRAIN[0], columns=list("abcde")), TRAIN[1]])


def test_it_finds_what_cdmca_cannot_whatever_the_units(model):
    assert model.correlations(TEST)[:2].min() > 0.88
    assert CDMCA(3).fit(TRAIN).correlations(TEST).max() < 0.1


def test_components_are_canonical_and_ordered(model):
    both = np.corrcoef(np.hstack(model.transform(TRAIN)).T)
    rho = np.diag(model.correlations_)
    np.testing.assert_allclose(both, np.block([[np.eye(3), rho], [rho, np.eye(3)]]), atol=1e-3)
    assert (np.diff(model.correlations_) < 0).all()


def test_a_row_does_not_depend_on_its_batch(model):
    whole = model.transform(TEST[0], view=0)
    for rows in ([1234], np.arange(513), np.arange(2000)[::-7]):
        np.testing.assert_allclose(model.transform(TEST[0][rows], view=0), whole[rows], atol=1e-5)


def test_predictions_and_loadings_are_those_of_the_embedding(model):
    u, new = (model.transform(rows[0], view=0) for rows in (TRAIN, TEST))
    expected = LinearRegression().fit(u, TRAIN[1]).predict(new)
    np.testing.assert_allclose(model.predict(TEST[0]), expected, atol=1e-8)
    values, columns = model.loadings(0)
    np.testing.assert_allclose(values, np.corrcoef(TRAIN[0].T, u.T)[:5, 5:], atol=1e-6)
    assert columns == list("abcde")


@pytest.mark.parametrize(("prior", "n_linked"), [(0.5, 2000), (0.1, 222)])
def test_probabilities_are_calibrated_on_new_rows(model, prior, n_linked):
    x, y = TEST
    linked, unlinked = x[:n_linked], np.roll(x, 1, axis=0)
    chance = model.probability(np.r_[linked, unlinked], np.r_[y[:n_linked], y], prior=prior)
    truth, bins = np.arange(len(chance)) < n_linked, (5 * chance).astype(int)
    assert np.abs(np.bincount(bins, truth - chance)).sum() / len(chance) < 0.04
    assert np.mean((truth - chance) ** 2) < 0.75 * prior * (1 - prior)
    np.testing.assert_allclose(model.probability(y, x, (1, 0)), model.probability(x, y))


def test_match_finds_partners_in_blocks_of_any_size(model, monkeypatch):
    x, y = TEST[0][:300], TEST[1][:300]
    best, scores = model.match(x, y, k=30)
    assert np.mean(best == np.arange(300)[:, None]) * 30 > 0.5  # a tenth by chance
    monkeypatch.setattr(network_model, "_BLOCK_ROWS", 23)
    np.testing.assert_allclose(model.match(x, y, k=30)[1], scores, atol=1e-4)
    assert np.mean(model.match(x, y, k=30)[0] == best) > 0.99


def test_groups_keep_copies_out_of_the_held_out_rows_with_no_new_step(model, compilations):
    rng, group = np.random.default_rng(0), np.arange(400) // 4
    noise = [rng.normal(size=(100, p))[group] + 0.01 * rng.normal(size=(400, p)) for p in (5, 4)]
    leaky, apart = (clone(model).set_params(epochs=60).fit(noise, groups=g) for g in (None, group))
    assert leaky.search_[0]["held_out"] > 2 and apart.search_[0]["held_out"] < 1
    assert "jit(split_batches)" not in compilations
    assert apart.epochs_ == 60 and apart.source_ == "towers"


def test_towers_that_find_no_more_than_cdmca_are_dropped():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(110, 5))
    views = [x, x[:, :4] + 1.5 * rng.normal(size=(110, 4))]
    found = BridgeNetwork(epochs=100, closed_form=True).fit(views)
    assert (found.source_, found.epochs_, len(found.search_)) == ("closed_form", 0, 3)
    expected = CDMCA(4).fit(views).transform(x, view=0)
    np.testing.assert_allclose(found.transform(x, view=0)[:, :4], expected, atol=1e-8)


def test_match_keeps_the_closed_forms_precision_where_the_towers_win():
    x, noise = np.random.default_rng(0).normal(size=(2, 1150, 5))
    y = x[:, :4] + 0.03 * noise[:, :4]
    found = BridgeNetwork(epochs=60, closed_form=True).fit([x[:150], y[:150]])
    best = found.match(x[150:], y[150:], k=1)[0][:, 0]
    assert found.source_ != "closed_form" and np.mean(best == np.arange(1000)) > 0.99


def test_a_small_table_gets_cdmcas_solution_and_compiles_nothing(compilations):
    x, y = TRAIN[1][:40], TRAIN[1][:40, :3] + TEST[1][:40, :3]
    found, linear = BridgeNetwork().fit([x, y]), CDMCA(3).fit([x, y])
    embedding = found.transform(TEST[1], view=0)
    np.testing.assert_allclose(embedding[:, :3], linear.transform(TEST[1], view=0), atol=1e-8)
    assert embedding.shape == (2000, 50) and not embedding[:, 3:].any()
    assert found.probability(x, y).mean() > 0.5 > found.probability(x, y[::-1]).mean()
    assert not compilations


def test_nutrimouse_is_as_good_as_cdmca(data_dir):
    views = [pd.read_csv(data_dir / "nutrimouse" / f"{name}.csv") for name in ("gene", "lipid")]
    train, test = [view[::2] for view in views], [view[1::2] for view in views]
    linear = CDMCA(3).fit(train).correlations(test)
    np.testing.assert_allclose(BridgeNetwork(3).fit(train).correlations(test), linear)


def test_a_saved_model_is_the_same_here_and_in_a_new_process(model, tmp_path):
    model.save(tmp_path / "model")
    np.save(tmp_path / "x.npy", TEST[0])
    script = (
        "import bnn_jax, numpy as np;"
        "np.save('u.npy', bnn_jax.load('model').transform(np.load('x.npy'), view=0))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "u.npy"), model.transform(TEST[0], view=0))
    loaded = load(tmp_path / "model")
    for call in (
        lambda m: (m.match(*TEST), m.probability(*TEST), m.predict(TEST[1], 1, 0)),
        lambda m: (m.loadings(0), m.correlations_, m.get_params(), m.epochs_, m.search_),
    ):
        np.testing.assert_equal(call(loaded), call(model))


def test_a_file_of_format_version_1_still_opens():
    """The file is never regenerated: it stands for the models that users already have."""
    stored = load(pathlib.Path(__file__).with_name("bridge_format_1.safetensors"))
    x, y = np.array([[0.5, -0.2], [-0.9, 0.4]]), np.array([[0, 0, 0.5, 0.5], [0.5, 1, 2, 3]])
    for found, expected in [
        (stored.transform(x, view=0), [[-0.71266, 0.03385], [0.80688, 0.57739]]),
        (stored.transform(y[..., None], view=1), [[-0.09309, 0.7647], [1.04681, -1.30761]]),
        (stored.match(x, y)[1], [[-0.16233, -7.71939], [-0.23494, -1.01827]]),
        (stored.probability(x, y), [0.43764, 0.4581]),
        (stored.predict(x)[0, :, 0], [-0.35407, -0.10476, 0.19471, 0.45173]),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-3)
    assert stored.objective.temperature == 0.2


def test_the_manuals_example():
    names = run_examples("bridge-network.md")
    assert names["model"].correlations([names["x"][800:], names["y"][800:]]).min() > 0.88


@pytest.mark.parametrize(
    ("arguments", "views", "message"),
    [
        ({}, TRAIN[:1], "View 0 was given no links"),
        ({}, [TRAIN[0], TEST[1]], "View 0 has 700 rows and view 1 has 2000"),
        ({}, [TRAIN[0], np.full((700, 4, 3), np.nan)], "View 1 holds NaN at row 0"),
        ({}, [TRAIN[0], TEST[1][:1400].reshape(700, 2, 2, 2, 1)], "View 1 .* convolutions"),
        ({"objective": "cca"}, TRAIN, "objective is .*'bridge'"),
        ({"tower": ["dense", "deep"]}, TRAIN, "tower of view 1 is one of"),
        ({"tower": ["dense"]}, TRAIN, "1 entries for 2 views"),
        ({"tower": nn.Dense(64)}, TRAIN, r"view 0 is called as tower\(x, train"),
        ({"learning_rate": "auto"}, TRAIN, "learning_rate is a number"),
        ({"epochs": 0}, TRAIN, "epochs.* at least 1"),
        ({"locality": "full"}, squares(3001), "view 0 has 3,001. Use neighbours"),
    ],
)
def test_bad_input_is_refused_before_training(arguments, views, message):
    with pytest.raises(ValueError, match=message):
        BridgeNetwork(**arguments).fit(views)


def test_bad_pairs_are_refused(model):
    with pytest.raises(ValueError, match="700 rows of view 0 and y has 2000"):
        model.probability(TRAIN[0], TEST[1])
    with pytest.raises(ValueError, match="between view 0 and view 0"):
        model.probability(TEST[0], TEST[0], views=(0, 0))
