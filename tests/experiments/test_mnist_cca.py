import json

import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.distance import cdist
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from experiments import correlation_measures, mnist_cca
from experiments.halves import ImageFlags, load_halves
from experiments.harness import main


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The folder and the metrics of a short run on the built-in digits."""
    workdir = tmp_path_factory.mktemp("demo")
    flags = ["--epochs=30", "--n_components=8", "--save_embeddings", f"--workdir={workdir}"]
    main(mnist_cca.EXPERIMENT, ["--flagfile=quick.cfg", *flags])
    (run,) = json.loads((workdir / "summary.json").read_text())["runs"]
    return workdir / run["folder"], run["metrics"]


def test_the_demo_learns_and_draws_its_figures(demo):
    folder, metrics = demo
    assert metrics["roc_auc"] > 0.85
    assert {path.stem for path in folder.glob("*.png")} == {
        "distances",
        "false_positives",
        "learning_curves",
    }


def test_every_figure_follows_from_the_saved_embeddings(demo):
    folder, metrics = demo
    saved = np.load(folder / "embeddings.npz")
    x, y, x_test, y_test = (
        saved[name].astype(float) for name in ("train_0", "train_1", "test_0", "test_1")
    )
    assert (x.shape, y_test.shape) == ((1438, 8), (359, 8))

    distances = cdist(x_test, y_test) / np.sqrt(8)
    i, j = np.load(folder / "false_pairs.npy")
    assert len(i) == 2 * 359
    assert (i != j).all()
    for name, threshold in [("accuracy", 0.5), ("chosen_accuracy", metrics["chosen_threshold"])]:
        right = np.sum(distances.diagonal() < threshold) + np.sum(distances[i, j] >= threshold)
        assert metrics[name] == pytest.approx(right / (3 * 359))
    assert metrics["recall_at_1"] == pytest.approx(np.mean(distances.argmin(1) == np.arange(359)))

    (q_x, r_x), (q_y, r_y) = (scipy.linalg.qr(v - v.mean(0), mode="economic") for v in (x, y))
    u, _, vt = scipy.linalg.svd(q_x.T @ q_y)
    for name, a, b in [
        (
            "total_correlation",
            x_test @ np.linalg.solve(r_x, u),
            y_test @ np.linalg.solve(r_y, vt.T),
        ),
        ("per_dimension_sum", x_test, y_test),
    ]:
        assert metrics[name] == pytest.approx(np.corrcoef(a.T, b.T).diagonal(8).sum(), abs=1e-5)


def test_tensorboard_reads_the_curves(demo):
    folder, _ = demo
    curves = json.loads((folder / "curves.json").read_text())
    events = EventAccumulator(str(folder / "tensorboard")).Reload()
    assert len(curves["loss"]) == 30 * 20
    losses = [event.value for event in events.Scalars("train/loss")]
    assert losses == pytest.approx(np.reshape(curves["loss"], (30, 20)).mean(axis=1))
    accuracies = {event.step: event.value for event in events.Scalars("validation/accuracy")}
    assert accuracies == pytest.approx(
        {row["step"]: row["accuracy"] for row in curves["validation"]}
    )


def test_validation_rows_are_never_trained_on():
    data = load_halves(ImageFlags())
    assert sorted([*data.fit_rows, *data.validation_rows]) == list(range(1438))
    assert len(data.problem.views[0]) == 1438 - len(data.validation_rows) == 1295


def test_test_images_influence_no_choice(idx_files, tmp_path):
    results = []
    for name in ("a", "b"):
        (tmp_path / name).mkdir()
        idx_files.write(tmp_path / name)
        if name == "b":
            test_images = tmp_path / name / "t10k-images-idx3-ubyte"
            content = test_images.read_bytes()
            test_images.write_bytes(content[:16] + content[:15:-1])
        flags = [f"--data_dir={tmp_path / name}", f"--workdir={tmp_path / name}/out", "--epochs=3"]
        main(
            mnist_cca.EXPERIMENT, [*flags, "--tower=dense", "--hidden_units=4", "--n_components=3"]
        )
        results.append(
            json.loads((tmp_path / name / "out/seed_0/metrics.json").read_text())["metrics"]
        )
    assert results[0]["chosen_threshold"] == results[1]["chosen_threshold"]
    assert results[0]["total_correlation"] != results[1]["total_correlation"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--sweep=padding=same,valid"], "too small"),
        (["--data_dir=nowhere"], "not a folder"),
        (
            ["--tower=dense", "--sweep=filters=4,8", "--sweep=alpha=1,2"],
            "--filters all give the same",
        ),
        (["--dataset=cifar"], "tfds:NAME"),
        (["--train_size=5000"], "only 1295"),
        (["--parallel=towers", "--updates=alternating"], "joint updates"),
    ],
)
def test_faults_are_named_before_any_compilation(flags, message, tmp_path, compilations):
    with pytest.raises(SystemExit, match=message):
        main(mnist_cca.EXPERIMENT, [*flags, f"--workdir={tmp_path / 'out'}"])
    assert not compilations
    assert not (tmp_path / "out").exists()


def test_the_other_measures_give_49_for_nothing(demo, tmp_path):
    folder, metrics = demo
    flags = [f"--embeddings={folder / 'embeddings.npz'}", f"--workdir={tmp_path}"]
    main(correlation_measures.EXPERIMENT, flags)
    shown = json.loads((tmp_path / "summary.json").read_text())["runs"][0]["metrics"]
    assert shown["independent_noise_small_chunk"] == pytest.approx(49, abs=0.01)
    assert abs(shown["independent_noise_held_out"]) < 0.3
    assert shown["one_feature_copied_per_dimension"] == pytest.approx(50 / 1.01, abs=0.05)
    assert shown["one_feature_copied_held_out"] == pytest.approx(1 / 1.01, abs=0.01)
    assert shown["saved_embeddings_held_out"] == pytest.approx(metrics["total_correlation"])


def test_a_run_that_collapsed_is_left_out_of_the_means(tmp_path):
    tiny = [
        "--tower=dense",
        "--hidden_units=8",
        "--n_components=4",
        "--output_norm=false",
        "--epochs=2",
    ]
    main(mnist_cca.EXPERIMENT, [*tiny, "--sweep=learning_rate=0.01,20", f"--workdir={tmp_path}"])
    healthy, collapsed = json.loads((tmp_path / "summary.json").read_text())["aggregates"]
    assert (healthy["n_diverged"], collapsed["n_diverged"], collapsed["metrics"]) == (0, 1, {})
