"""The bridge network on other views and links than paired tables."""

import flax.linen as nn
import jax
import numpy as np
import pytest
import scipy.sparse
from sklearn.neighbors import KNeighborsClassifier

from bnn_jax import BridgeNetwork, load, same_label


@pytest.fixture(autouse=True)
def quick_compilation():
    """These fits take far longer to optimise than to run."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


def papers():
    """Words and citations of 400 papers on four topics. The last hundred cite nothing."""
    rng, topic = np.random.default_rng(0), np.arange(400) % 4
    words = rng.random((400, 64)) < np.where(topic[:, None] == np.arange(64) // 8, 0.45, 0.02)
    cites = (topic[:300, None] == topic[:300]) & (rng.random((300, 300)) < 0.03)
    return words * 3.0, scipy.sparse.csr_array(cites), topic


@pytest.mark.parametrize("locality", [None, 5])
def test_links_within_one_view_and_sparse_equals_dense(locality):
    words, cites, topic = papers()
    model = BridgeNetwork(3, epochs=10, locality=locality)
    u = model.fit([words[:300]], cites).transform(words, view=0)
    assert KNeighborsClassifier().fit(u[:300], topic[:300]).score(u[300:], topic[300:]) > 0.9
    new = words[300:]
    assert model.probability(new[4:], new[:-4]).mean() > 0.65
    assert model.probability(new[1:], new[:-1]).mean() < 0.2
    if locality is None:
        sparse = scipy.sparse.csr_array(words)
        again = model.fit([sparse[:300]], cites.toarray()).transform(sparse, view=0)
        np.testing.assert_allclose(again, u, atol=1e-5)


def test_images_signals_and_tags_meet_through_weighted_links(tmp_path):
    rng, kind = np.random.default_rng(0), np.arange(210) % 3
    images = rng.normal(size=(210, 4, 3, 2)) + 1.5 * rng.normal(size=(3, 4, 3, 2))[kind]
    signals = rng.normal(size=(210, 6, 1)) + 4 * np.sin(np.outer(kind, np.arange(6)))[..., None]
    tags = np.eye(3)
    weights = tags[kind[:150]] + 0.05 * tags[(kind[:150] + 1) % 3]
    links = {(1, 0): same_label(kind[:100], kind[:150]), (0, 2): weights}
    model = BridgeNetwork(2, "bridge", epochs=10, batch_size=32)
    model.fit([images[:150], signals[:100], tags], links)

    for queries, view in (images, 0), (signals, 1):  # signals and tags share no link
        best, _ = model.match(queries[150:], tags, k=1, views=(view, 2))
        assert np.mean(best[:, 0] == kind[150:]) > 0.9
    assert model.predict(signals[:7], 1, 0).shape == (7, 4, 3, 2)
    with pytest.raises(ValueError, match=r"View 0 .* \(4, 3, 2\), but got \(3, 4, 2\)"):
        model.transform(images.swapaxes(1, 2), view=0)
    model.save(tmp_path / "model")
    flat = load(tmp_path / "model").transform(images.reshape(210, -1), view=0)
    np.testing.assert_array_equal(flat, model.transform(images, view=0))


def test_unlinked_placeholders_change_nothing_and_a_named_tower_is_stored(tmp_path):
    x, noise = np.random.default_rng(0).normal(size=(2, 200, 5))
    links, model = scipy.sparse.eye_array(150), BridgeNetwork(2, "infonce", "two_way", epochs=3)

    def embedding(placeholder):
        views = [np.r_[own[:150], np.full((20, 5), placeholder)] for own in (x, x + noise)]
        padded = scipy.sparse.block_diag([links, np.zeros((20, 20))])
        return model.fit(views, padded).transform(x[150:], view=0)

    np.testing.assert_allclose(embedding(0.0), embedding(-9999.0), atol=1e-4)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").transform(x, 0), model.transform(x, 0))


class Fixed(nn.Module):
    def __call__(self, x, *, train):
        return x


class BoxesAndSows(nn.Module):
    @nn.compact
    def __call__(self, x, *, train):
        boxed = nn.with_partitioning(nn.initializers.lecun_normal(), (None, None))
        self.sow("seen", "rows", x)
        return nn.Dense(3, kernel_init=boxed)(x)


def test_a_tower_may_have_no_weights_or_boxed_ones_and_may_sow(tmp_path):
    x, towers = np.random.default_rng(0).normal(size=(120, 3)), [Fixed(), BoxesAndSows()]
    model = BridgeNetwork(2, "infonce", towers, epochs=1).fit([x, x[:, ::-1]])
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model", towers=towers)
    np.testing.assert_array_equal(loaded.transform([x, x]), model.transform([x, x]))
