"""Choosing the ranking rule by the mean reciprocal rank of a query's first true match."""

import collections
from collections.abc import Iterator, Sequence

import numpy as np

from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.decomposition import Components
from bnn_jax.cdmca.priors import degree_prior
from bnn_jax.cdmca.ranking import RULES
from bnn_jax.cdmca.trials import Trial, standard_embedding
from bnn_jax.linalg.arrays import count_in_rows
from bnn_jax.linalg.threads import in_parallel
from bnn_jax.links.graph import view_degrees
from bnn_jax.links.splits import Part, sample_part

_SAMPLE_ROWS = 400
_QUERIES = 400  # at least, in each direction, where there are that many
_MAX_BLOCKS = 2


def choose_rules(
    seed: int, data: Dataset, final: Components, trials: Sequence[Trial], rho: np.ndarray
) -> list[dict[str, str]]:
    """For candidates from each view, the best rule for "new" rows and for "fitted" ones.

    Held-out folds decide if the fit made any; otherwise a sample of the fitted rows does.
    """
    cases = []
    for trial in trials:
        held_out = view_degrees(trial.held_out.graph, [len(r) for r in trial.held_out.rows])
        # A candidate's prior must not count the links that it is about to be tested on.
        seen = [
            m[r] - h for m, r, h in zip(data.degrees, trial.held_out.rows, held_out, strict=True)
        ]
        cases.append((trial.components, trial.held_out, seen))
    if not cases:
        cases = [(final, data.whole, data.degrees)]

    def measure(task: tuple) -> tuple[int, list[np.ndarray]]:
        view, u, v, truth, prior = task
        flat = _reciprocal_ranks(u, v, rho, np.ones(len(v)), truth)
        return view, [flat, _reciprocal_ranks(u, v, rho, prior, truth) if np.ptp(prior) else flat]

    tasks = [task for case in cases for task in _retrieval_tasks(seed, data, *case, len(cases))]
    scores: dict[int, np.ndarray] = collections.defaultdict(lambda: np.zeros((2, len(RULES))))
    for view, sums in in_parallel(measure, tasks):
        scores[view] += sums
    pooled, names = sum(scores.values(), np.zeros((2, len(RULES)))), list(RULES)
    own = scores if len(data.tables) == 2 else {}
    best = [own.get(view, pooled).round(9).argmax(axis=1) for view in range(len(data.tables))]
    return [{"new": names[new], "fitted": names[fitted]} for new, fitted in best]


def _retrieval_tasks(
    seed: int, data: Dataset, found: Components, part: Part, degrees: list[np.ndarray], n_cases: int
) -> Iterator[tuple]:
    """(candidates' view, queries, candidates, truth, candidates' priors).

    Truth is 1 for a link, 0 for none, and -1 for a row against itself, which is no candidate.
    """
    pairs, n_rows = list(part.graph), [len(rows) for rows in part.rows]
    pairs = pairs[:: -(-len(pairs) // _MAX_BLOCKS)]
    for d, e in pairs:
        sample = Part([np.arange(n) for n in n_rows], {(d, e): part.graph[d, e]})
        if max(n_rows) > _SAMPLE_ROWS:
            sample = sample_part(seed, sample.graph, n_rows, _SAMPLE_ROWS)
        if not sample.graph:
            continue
        u, v = (
            standard_embedding(
                found, data.tables[view].take(part.rows[view][sample.rows[view]]), view
            )
            for view in (d, e)
        )
        truth = (sample.graph[d, e].multiply(np.eye(len(v))) > 0).view(np.int8)
        if d == e:
            truth = truth | truth.T
            np.fill_diagonal(truth, -1)
        for view, queries, candidates, known in [(e, u, v, truth), (d, v, u, truth.T)][
            : 1 + (d != e)
        ]:
            asked = np.flatnonzero((known > 0).any(axis=1))
            asked = asked[:: max(1, len(asked) * n_cases * len(pairs) // _QUERIES)]
            prior = degree_prior(degrees[view])[sample.rows[view]]
            yield view, queries[asked], candidates, known[asked], prior


def _reciprocal_ranks(
    u: np.ndarray, v: np.ndarray, rho: np.ndarray, prior: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    """Summed over the queries, for each rule. A tie counts against a rule."""
    # Few cells are matches, so they are listed: a masked maximum is several times slower.
    matches, others = np.flatnonzero(truth > 0), np.flatnonzero(truth != 0)
    starts = np.searchsorted(matches, np.arange(len(u)) * len(v))
    sums = []
    for rule in RULES.values():
        queries, candidates = rule(u, v, rho, prior)
        scores = queries @ np.ascontiguousarray(candidates.T)
        best = np.maximum.reduceat(scores.ravel()[matches], starts)[:, None]
        is_ahead = scores >= best - 1e-9 * np.abs(best)
        is_ahead.ravel()[others] = False
        sums.append((1 / (1 + count_in_rows(is_ahead))).sum())
    return np.array(sums)
