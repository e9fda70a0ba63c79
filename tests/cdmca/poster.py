"""The poster's formulas, transcribed with dense float64 matrices. Shares no code with bnn_jax."""

import itertools

import numpy as np
import scipy.linalg
import scipy.spatial.distance


def kernel(x, t):
    return np.exp(-scipy.spatial.distance.cdist(x, x, "sqeuclidean") / t)


def cdmca(views, blocks, k, shrinkage=0.0, constraint="degree"):
    """(eigenvalues, embeddings), for blocks {(d, e): W} that count in both directions."""
    rows = np.cumsum([0, *(len(x) for x in views)])
    own = [slice(a, b) for a, b in itertools.pairwise(rows)]
    w = np.zeros((rows[-1], rows[-1]))
    for (d, e), block in blocks.items():
        w[own[d], own[e]] += block / (1 + (d == e))
        w[own[e], own[d]] += block.T / (1 + (d == e))
    w /= w.sum()
    centred, constraints = [], []
    for x, r, s in zip(views, own, np.broadcast_to(shrinkage, len(views)), strict=True):
        degrees, eye = w[r].sum(1), np.eye(x.shape[1])
        centred.append(x - np.average(x, 0, degrees))
        c = np.atleast_2d(np.cov(x.T, aweights=degrees, bias=True))
        g = (1 - s) * c + s * np.diag(c).mean() * eye if constraint == "degree" else eye
        constraints.append(degrees.sum() * g)
    x = scipy.linalg.block_diag(*centred)
    values, vectors = scipy.linalg.eigh(x.T @ w @ x, scipy.linalg.block_diag(*constraints))
    embedded = x @ vectors[:, ::-1][:, :k]
    return values[::-1][:k], [embedded[r] for r in own]


def link_correlations(embeddings, blocks):
    """Pearson's r over the listed links, averaged over the blocks."""
    each = []
    for (d, e), w in blocks.items():
        w = w + w.T if d == e else w
        i, j = np.nonzero(w)
        ends = zip(embeddings[d][i].T, embeddings[e][j].T, strict=True)
        covariances = [np.cov(u, v, aweights=w[i, j]) for u, v in ends]
        each.append([c[0, 1] / np.sqrt(c[0, 0] * c[1, 1]) for c in covariances])
    return np.mean(each, 0)


def assert_same_space(actual, expected, atol=1e-7):
    """Equal up to one sign per component, shared by all views."""
    actual, expected = np.vstack(actual), np.vstack(expected)
    np.testing.assert_allclose(actual * np.sign((actual * expected).sum(0)), expected, atol=atol)


def related_views(rows, columns, seed=0, noise=1.0, latent=3):
    """Views whose first rows share latent factors of distinct strengths."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(max(rows), latent)) * np.linspace(2, 1, latent)
    return [
        z[:n] @ rng.normal(size=(latent, p)) + noise * rng.normal(size=(n, p))
        for n, p in zip(rows, columns, strict=True)
    ]


def random_links(n, m, seed=0, density=0.2):
    rng = np.random.default_rng(seed)
    return rng.random((n, m)) * (rng.random((n, m)) < density) + 3 * np.eye(n, m)
