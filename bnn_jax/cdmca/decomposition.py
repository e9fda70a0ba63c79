"""The poster's eigenproblem, H a = lambda G a, on the principal axes of each view.

H has the blocks X_d' W_de X_e. G is block-diagonal: each view's share of the links times its
shrunk, degree-weighted covariance, or times the identity. On these axes G is diagonal at every
shrinkage, so one decomposition serves them all.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bnn_jax.cdmca.moments import Moments, view_end
from bnn_jax.linalg.arrays import Array, divide_or_zero, namespace
from bnn_jax.linalg.eigen import leading_components
from bnn_jax.linalg.whitening import Spectrum, whitening_gains

CONSTRAINTS = ("degree", "identity")


class Decomposition(NamedTuple):
    means: list[Array]
    shares: list[Array]
    spectra: list[Spectrum]
    blocks: Mapping[tuple[int, int], Array]  # of H, on the spectra's axes


class Components(NamedTuple):
    """View d is embedded as (x - means[d]) @ weights[d]. Signs are not yet fixed."""

    eigenvalues: Array  # (K,), largest first
    means: list[Array]  # (columns,) each
    weights: list[Array]  # (columns, K) each
    deviations: list[Array]  # (K,) each: the embedding's degree-weighted standard deviation


def objective_blocks(moments: Moments, means: Sequence[Array]) -> dict[tuple[int, int], Array]:
    """H for views centred on `means`, with the weights normalised to sum to 1."""
    total = 2 * sum(block.weight for block in moments.values())
    return {
        (d, e): (1 + (d == e)) * block.weight / total * block.cross_about(means[d], means[e])
        for (d, e), block in moments.items()
    }


def decompose(moments: Moments, spectra: list[Spectrum], on_axes: bool = False) -> Decomposition:
    """`on_axes` says that the moments were taken of rows already turned onto the axes."""
    shares, ends = zip(*(view_end(moments, d) for d in range(len(spectra))), strict=True)
    means = [end.mean for end in ends]
    blocks = objective_blocks(moments, means)
    if not on_axes:
        blocks = {(d, e): spectra[d].axes.T @ h @ spectra[e].axes for (d, e), h in blocks.items()}
    return Decomposition(means, list(shares), spectra, blocks)


def constraint_gains(
    problem: Decomposition, shrinkage: Sequence[Array], constraint: str
) -> list[Array]:
    """The diagonal of G^(-1/2) for each view."""
    gains = []
    for spectrum, share, amount in zip(problem.spectra, problem.shares, shrinkage, strict=True):
        if constraint == "identity":
            spectrum, amount = spectrum._replace(mean_variance=1.0), 1.0
        gains.append(divide_or_zero(whitening_gains(spectrum, amount), share**0.5))
    return gains


def components(
    problem: Decomposition, n_components: int, shrinkage: Sequence[Array], constraint: str
) -> Components:
    """The maximiser of the poster's (CDMCA), at one shrinkage for each view."""
    gains = constraint_gains(problem, shrinkage, constraint)
    eigenvalues, parts = leading_components(
        {(d, e): gains[d][:, None] * h * gains[e] for (d, e), h in problem.blocks.items()},
        [spectrum.variances > 0 for spectrum in problem.spectra],
        n_components,
    )
    on_axes = list(zip(problem.spectra, gains, parts, strict=True))
    sqrt = namespace(eigenvalues).sqrt
    return Components(
        eigenvalues,
        problem.means,
        [spectrum.axes @ (gain[:, None] * part) for spectrum, gain, part in on_axes],
        [sqrt((spectrum.variances * gain**2) @ part**2) for spectrum, gain, part in on_axes],
    )
