"""Transfer, reconstruction, XRMB and the baselines, on small data."""

import json

import jax
import numpy as np
import pytest
import scipy.io
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import LinearSVC

from bnn_jax.bridge.objectives import BridgeLoss
from bnn_jax.data.idx import FILE_NAMES
from bnn_jax.data.images import load_digits
from bnn_jax.estimators.network.towers import choose_towers
from experiments import baselines, mnist_cca, mnist_reconstruction, mnist_transfer, xrmb_cca
from experiments.curves import Curves
from experiments.harness import main, summary
from experiments.tower_flags import TowerFlags

SMALL = ["--tower=dense", "--hidden_units=48", "--n_components=12"]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """These runs are too short to repay XLA's optimiser, and other tests check the plots."""
    monkeypatch.setattr(Curves, "finish", lambda *_: None)
    monkeypatch.setattr(Curves, "update", lambda *_: None)
    monkeypatch.setattr(summary, "_plot", lambda *_: None)
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


def runs(module, workdir, *flags):
    main(module.EXPERIMENT, [*flags, f"--workdir={workdir}"])
    return json.loads((workdir / "summary.json").read_text())["runs"]


def test_transfer_follows_from_the_saved_embeddings(tmp_path):
    flags = ["--objective=infonce", "--epochs=15", "--shift=1", "--shift_until=0.2"]
    (run,) = runs(mnist_transfer, tmp_path, *SMALL, *flags, "--save_embeddings")
    saved, labels = np.load(tmp_path / "seed_0/embeddings.npz"), load_digits().test.labels
    hits = [
        LinearSVC().fit(saved["test_0"][fit], labels[fit]).predict(saved["test_1"][rest])
        == labels[rest]
        for fit, rest in StratifiedKFold(5).split(labels, labels)
    ]
    assert run["metrics"]["left_to_right"] == pytest.approx(np.concatenate(hits).mean())
    assert run["metrics"]["left_to_right"] > 0.75


def test_reconstruction_beats_the_mean_image_and_ridge_regression(tmp_path):
    flags = ["--epochs=25", "--batch_size=32", "--weight_decay=0.03"]
    (run,) = runs(mnist_reconstruction, tmp_path, *SMALL, *flags)
    errors = run["metrics"]
    assert errors["left_to_right"] < errors["ridge_left_to_right"] < errors["mean_right"]
    assert errors["right_to_right"] < errors["left_to_right"]
    assert (tmp_path / "seed_0/reconstructions.png").exists()


def test_xrmb_learns_from_speakers_files_in_any_unit(tmp_path):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(3, 600))
    mfcc, x = (rng.normal(size=(n, 3)) @ factors + rng.normal(size=(n, 600)) for n in (273, 112))
    scipy.io.savemat(tmp_path / "JW11.mat", {"MFCC": mfcc, "X": 1e4 * x + 1e6})
    flags = ["--flagfile=xrmb_cca.cfg", f"--data_dir={tmp_path}", "--epochs=10", "--filters=3"]
    (run,) = runs(xrmb_cca, tmp_path / "out", *flags)
    assert run["flags"]["n_components"] == 112
    assert run["metrics"]["roc_auc"] > 0.75


def test_baselines_make_one_table(tmp_path):
    flags = [
        "--sweep=method=cca,rcca,dcca,corrnet,two_way,siamese",
        "--n_components=6",
        "--epochs=4",
        "--batch_size=100",
    ]
    metrics = {run["flags"]["method"]: run["metrics"] for run in runs(baselines, tmp_path, *flags)}
    assert all(own["roc_auc"] > 0.75 for own in metrics.values())
    assert metrics["rcca"]["total_correlation"] > metrics["cca"]["total_correlation"]
    assert metrics["dcca"]["left_to_right"] > 0.4  # chance, without its final CCA
    assert metrics["corrnet"]["parameters"] == 2 * (32 * 6 + 32 + 6)
    assert metrics["siamese"]["parameters"] == (32 + 512 + 4 + 6) * 512 + 6
    assert len((tmp_path / "summary.md").read_text().splitlines()) == 2 + 6


def test_a_blank_margin_costs_linear_cca_no_components(tmp_path):
    images = np.zeros((60, 68, 16), np.uint8)
    images[:, -2:] = np.random.default_rng(0).integers(0, 256, (60, 2, 16))
    for name, array in zip(FILE_NAMES, [images, np.arange(60, dtype="u1") % 2] * 2, strict=True):
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        (tmp_path / name).write_bytes(header + array.tobytes())
    (run,) = runs(baselines, tmp_path / "out", "--method=cca", f"--data_dir={tmp_path}")
    assert run["metrics"]["parameters"] == 2 * (68 * 8) * 16  # the 16 pixels that vary


def test_gamma_can_be_swept_where_pairs_are_matched():
    configs = [mnist_cca.Config(tower="dense", gamma=gamma) for gamma in (0.3, 0.5)]
    data = mnist_cca.EXPERIMENT.load(configs[0])
    assert len({mnist_cca.EXPERIMENT.check(config, data) for config in configs}) == 2


def test_the_estimator_builds_the_wide_tower_of_the_experiments():
    flags, shape = TowerFlags(tower="wide", n_components=70), (8, 4, 1)
    (tower,) = choose_towers(["wide"], [shape], (), 70, BridgeLoss())
    assert tower == flags.make_tower(shape, BridgeLoss())


@pytest.mark.parametrize(
    ("tower", "flag", "value"),
    [
        ("conv", "dropout", 0.1),
        ("conv", "hidden_units", (8,)),
        ("shallow", "precision", "bfloat16"),
    ],
)
def test_a_flag_that_a_tower_ignores_is_named(tower, flag, value):
    with pytest.warns(UserWarning, match=f"--{flag} means nothing to --tower={tower}"):
        made = TowerFlags(tower=tower, **{flag: value}).make_tower((9, 9, 1), BridgeLoss())
    assert made == TowerFlags(tower=tower).make_tower((9, 9, 1), BridgeLoss())


@pytest.mark.parametrize(
    ("module", "flags", "message"),
    [
        (xrmb_cca, [], "XRMB is not shipped"),
        (mnist_reconstruction, ["--objective=dcca"], "no decoders"),
        (mnist_reconstruction, ["--objective=dccae"], "cannot read the other half"),
        (mnist_transfer, [*SMALL, "--sweep=gamma=0.3,0.5"], "--gamma all give the same run"),
        (mnist_cca, ["--objective=dcca", "--batch_size=50"], "well above --n_components"),
        (mnist_cca, ["--tower=two_way"], "no sigmoid"),
        (mnist_cca, ["--temperature=0.1"], "means nothing to --objective=bridge"),
    ],
)
def test_faults_are_named(module, flags, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        runs(module, tmp_path, *flags)
