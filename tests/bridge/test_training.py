import dataclasses
import itertools

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import scipy.sparse

from bnn_jax.bridge import loop
from bnn_jax.bridge.batches import epoch_shape, negative_weights
from bnn_jax.bridge.config import TrainConfig, algorithm_1
from bnn_jax.bridge.embed import embed
from bnn_jax.bridge.epochs import draw_epoch
from bnn_jax.bridge.jobs import Job
from bnn_jax.bridge.objectives import OBJECTIVES, BridgeLoss
from bnn_jax.bridge.optimizers import make_optimizer
from bnn_jax.bridge.problem import Problem, make_problem
from bnn_jax.bridge.record import DivergedError
from bnn_jax.bridge.sharding import take
from bnn_jax.bridge.state import first_state
from bnn_jax.bridge.stretch import make_run
from bnn_jax.bridge.towers import DenseTower
from bnn_jax.bridge.training import train, train_jobs
from bnn_jax.links import same_label
from bnn_jax.metrics.matching import bridge_distances, roc_auc

KEY = jax.random.key(0)
CONFIG = TrainConfig(epochs=3, batch_size=16)


def test_algorithm_1_equals_its_literal_transcription(
    towers, problem, assert_states_close, monkeypatch
):
    alpha, xi, eta, size = 1.5, 2, 0.3, 16
    config = algorithm_1(alpha=alpha, xi=xi, learning_rate=eta, batch_size=size, epochs=2)
    epochs = []

    def recording(*arguments):
        epoch = draw_epoch(*arguments)
        epochs.append(epoch[0, 1])
        return epoch

    monkeypatch.setattr(loop, "draw_epoch", recording)
    trained = train(KEY, towers, config, problem)

    def l_bnn(theta_1, theta_2, x_1, x_2):
        f_1 = towers[0].apply({"params": theta_1}, x_1, train=True, mutable=True)[0]
        f_2 = towers[1].apply({"params": theta_2}, x_2, train=True, mutable=True)[0]
        f = jnp.linalg.norm(f_1 - f_2, axis=1) / jnp.sqrt(f_1.shape[1])
        l_p, l_n = jnp.mean((f[:size] - 0) ** 2), jnp.mean((f[size:] - 1) ** 2)
        return (l_p + alpha * l_n) / (1 + alpha)

    @jax.jit
    def lines_7_and_8(theta_1, theta_2, x_1, x_2):
        gradient = jax.grad(l_bnn, 0)(theta_1, theta_2, x_1, x_2)
        theta_1 = jax.tree.map(lambda theta, d: theta - eta * d, theta_1, gradient)
        gradient = jax.grad(l_bnn, 1)(theta_1, theta_2, x_1, x_2)
        return theta_1, jax.tree.map(lambda theta, d: theta - eta * d, theta_2, gradient)

    thetas = [own.params for own in first_state(KEY, towers, config, problem.views)]
    for epoch in epochs:
        left, right = np.asarray(epoch.rows)
        assert left.shape == (67 // size, size + xi * size)
        assert (left[:, :size] == right[:, :size]).all()
        assert len(np.unique(left[:, :size])) == left[:, :size].size
        assert (left[:, size:] != right[:, size:]).all()
        for i, j in zip(left, right, strict=True):
            thetas = lines_7_and_8(*thetas, problem.views[0][i], problem.views[1][j])
    assert len(epochs) == 2
    assert (epochs[0].rows[0][:, size:] != epochs[1].rows[0][:, size:]).mean() > 0.9
    assert_states_close([own.params for own in trained.state], thetas, 2e-5)


def test_training_brings_unseen_pairs_together(towers, problem):
    seen, unseen = (
        make_problem([v[rows] for v in problem.views]) for rows in np.split(np.arange(67), [50])
    )
    record = train(KEY, towers, dataclasses.replace(CONFIG, epochs=60), seen)
    left, right = (
        embed(t, s.variables, v) for t, s, v in zip(towers, record.state, unseen.views, strict=True)
    )
    assert record.step == 60 * 3
    assert (
        roc_auc(bridge_distances(left, right), bridge_distances(left, np.roll(right, 1, 0))) > 0.9
    )


def test_a_seed_decides_the_result(towers, problem, assert_states_close):
    first, again, other = (train(jax.random.key(s), towers, CONFIG, problem) for s in (1, 1, 2))
    assert_states_close(first.state, again.state, 0)
    assert not np.allclose(first.losses, other.losses)


def test_a_key_may_be_of_another_kind(towers, problem):
    first, other = (train(jax.random.key(s, impl="rbg"), towers, CONFIG, problem) for s in (1, 2))
    assert not np.allclose(first.losses, other.losses)


def test_no_two_objectives_share_a_compilation():
    runs = [make_run(0, TrainConfig(kind()), {}) for kind in OBJECTIVES.values()]
    assert all(a != b for a, b in itertools.combinations(map(jax.tree.structure, runs), 2))


def test_seeds_and_numeric_settings_share_one_compilation(towers, problem, compilations):
    base = dataclasses.replace(CONFIG, xi=2, batch_size=15)
    changes = [
        {"objective": BridgeLoss(1)},
        {"learning_rate": 0.003},
        {"xi": 5},
        {"warmup": 0},
        {"weight_decay": 0},
        {"epochs": 4},
    ]
    reference = train(KEY, towers, base, problem)
    assert compilations
    compilations.clear()
    jobs = [Job(KEY, towers, dataclasses.replace(base, **change)) for change in changes]
    for tracker in train_jobs([*jobs, Job(jax.random.key(1), towers, base)], problem):
        assert not np.array_equal(tracker.record.losses[:12], reference.losses)
    assert compilations == []


def test_another_row_count_compiles_nothing(towers, problem, compilations):
    train(KEY, towers, CONFIG, problem)
    compilations.clear()
    fewer = make_problem([view[:-17] for view in problem.views])
    assert len(train(KEY, towers, CONFIG, fewer).losses) == CONFIG.epochs * (
        len(fewer.views[0]) // CONFIG.batch_size
    )
    assert compilations == []


@pytest.mark.parametrize(("negatives", "xi"), [("batch", None), ("batch", 3), ("fresh", 3)])
def test_same_label_positives_share_a_label_and_negatives_never_do(negatives, xi):
    left_labels, right_labels = np.arange(67) % 3, np.arange(41) % 4
    links = same_label(left_labels, right_labels)
    config = dataclasses.replace(CONFIG, negatives=negatives, xi=xi)
    graph = {(0, 1): links}
    batch = take(draw_epoch(KEY, Problem((), graph), epoch_shape(config, graph))[0, 1], 1)
    weights = jax.jit(negative_weights)(KEY, config, links, batch)
    same = left_labels[batch.rows[0]][:, None] == right_labels[batch.rows[1]]
    assert same.diagonal()[:16].all()
    if negatives == "fresh":
        assert weights.fresh.sum() == 3 * 16
        assert not same.diagonal()[16:].any()
    else:
        assert not weights.within[same].any()
        np.testing.assert_array_equal(weights.within.sum(1), xi or (~same).sum(1))


@pytest.mark.parametrize("rate", [1e3, 1e30])
def test_divergence_stops_the_run(towers, problem, rate):
    with pytest.raises(DivergedError, match="Lower the learning rate"):
        train(KEY, towers, dataclasses.replace(CONFIG, learning_rate=rate, epochs=10**4), problem)


def test_collapse_counts_as_divergence_and_a_users_tower_needs_no_batch_norm(problem):
    class Saturated(nn.Module):
        @nn.compact
        def __call__(self, x, *, train):
            x = nn.Dropout(0.5, deterministic=not train)(x.reshape(len(x), -1))
            return nn.sigmoid(nn.Dense(3)(x) + 1000)

    with pytest.raises(DivergedError, match="same output"):
        train(KEY, (Saturated(), Saturated()), CONFIG, problem)


def test_the_schedule_is_optax_warmup_cosine():
    config = TrainConfig(optimizer="sgd", weight_decay=0.0, learning_rate=0.5, warmup=0.2)
    schedule = optax.warmup_cosine_decay_schedule(0, 0.5, 20, 100)
    for step in (0, 7, 20, 55, 99):
        optimizer = make_optimizer(config, step / 100)
        update, _ = optimizer.update(1.0, optimizer.init(0.0), 0.0)
        assert -float(update) == pytest.approx(float(schedule(step)), abs=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        {"epochs": 0},
        {"learning_rate": float("nan")},
        {"batch_size": 1},
        {"xi": 0},
        {"negatives": "some"},
    ],
)
def test_an_impossible_setting_is_named_before_compilation(towers, problem, change, compilations):
    with pytest.raises(ValueError, match=next(iter(change))):
        train(KEY, towers, dataclasses.replace(CONFIG, **change), problem)
    assert not compilations


@pytest.mark.parametrize(
    ("views", "message"),
    [
        ([np.eye(5), np.eye(4)], "5 rows and view 1 has 4"),
        ([np.eye(3), [[1, 2], [3, np.nan], [5, 6]]], "View 1 has a NaN .* row 1"),
        ([np.ones(5), np.ones((5, 2))], "View 0 has shape"),
        ([np.eye(5), np.ones((5, 2))], "Every row of view 1 is the same"),
        ([np.eye(5)], "two views, or one with links"),
    ],
)
def test_bad_views_are_named(views, message):
    with pytest.raises(ValueError, match=message):
        make_problem(views)


def test_output_norm_keeps_outputs_from_sticking(towers, problem):
    config = dataclasses.replace(CONFIG, objective=BridgeLoss(3), epochs=60)
    least_std = {}
    for output_norm in (True, False):
        pair = (towers[0].clone(output_norm=output_norm),) * 2
        left = train(KEY, pair, config, problem).state[0]
        least_std[output_norm] = embed(pair[0], left.variables, problem.views[0]).std(axis=0).min()
    assert least_std[False] < 0.05 and least_std[True] > 0.3


def test_bfloat16_training_follows_float32_and_keeps_a_float32_state(towers, problem):
    rounded_towers = (towers[0].clone(dtype=jnp.bfloat16),) * 2
    exact, rounded = (train(KEY, pair, CONFIG, problem) for pair in (towers, rounded_towers))
    assert 0 < np.abs(rounded.losses - exact.losses).max() < 0.02
    assert {leaf.dtype.name for leaf in jax.tree.leaves(rounded.state)} == {"float32", "int32"}


def test_batches_that_happen_to_hold_equal_rows_are_no_collapse():
    two_values = np.arange(4)[:, None] % 2
    towers = (DenseTower(2, (8,)),) * 2
    record = train(
        KEY, towers, TrainConfig(epochs=40, batch_size=2), make_problem([two_values] * 2)
    )
    assert record.step == 80


def test_links_may_be_a_matrix_and_towers_a_list(towers, problem):
    links = scipy.sparse.eye_array(67) + 3 * scipy.sparse.eye_array(67, k=1)
    record = train(
        KEY,
        list(towers),
        dataclasses.replace(CONFIG, epochs=20),
        make_problem(problem.views, links),
    )
    assert record.losses[-8:].mean() < record.losses[:8].mean()


def test_a_problem_that_cannot_be_learned_is_refused(towers, problem):
    with pytest.raises(ValueError, match="no negatives"):
        make_problem(problem.views, same_label([0] * 67, [0] * 67))
    with pytest.raises(ValueError, match="vectors of one size"):
        train(KEY, [towers[0], towers[1].clone(n_outputs=2)], CONFIG, problem)


def test_a_job_does_not_continue_another_jobs_checkpoint(towers, problem, tmp_path):
    folder = tmp_path / "runs [old]"
    job = Job(KEY, towers, CONFIG, checkpoints=folder)
    assert [next(train_jobs([job], problem)).resumed_from_step for _ in range(2)] == [0, 12]
    for name, other, data in [
        ("key", dataclasses.replace(job, key=jax.random.key(1)), problem),
        (
            "objective",
            dataclasses.replace(job, config=CONFIG.replace(objective=BridgeLoss(1))),
            problem,
        ),
        ("data", job, make_problem(problem.views[::-1])),
    ]:
        with pytest.raises(ValueError, match=f"another {name}"):
            next(train_jobs([other], data))
