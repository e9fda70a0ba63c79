"""The figures that follow from two views' embeddings, whatever method made them."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bnn_jax.bridge.embed import embed
from bnn_jax.bridge.objectives import BridgeLoss, Objective
from bnn_jax.bridge.objectives.bridge import bridge_loss
from bnn_jax.bridge.record import check_outputs
from bnn_jax.bridge.state import State, Towers
from bnn_jax.metrics.correlation import (
    fit_canonical,
    held_out_correlations,
    per_dimension_correlations,
)
from bnn_jax.metrics.matching import (
    PairDistances,
    best_threshold,
    false_pairs,
    matching_scores,
    pair_distances,
    roc_auc,
)
from bnn_jax.metrics.retrieval import recall_at_k
from bnn_jax.metrics.rules import RULE_NAMES, Rule, rule_space
from experiments.bridge_flags import BridgeFlags
from experiments.two_views import TwoViews

CURVE_ROWS = 2000


class Embeddings(NamedTuple):
    """Each view's outputs, in the data set's own row order."""

    train: list[np.ndarray]
    test: list[np.ndarray]

    def save(self, folder: Path) -> None:
        arrays = {f"{part}_{d}": x[d] for part, x in self._asdict().items() for d in (0, 1)}
        np.savez(folder / "embeddings.npz", allow_pickle=False, **arrays)
        np.save(folder / "false_pairs.npy", false_pairs(len(self.test[0])))


def embed_views(towers: Towers, state: State, views: Sequence[np.ndarray]) -> list[np.ndarray]:
    """One tower alone serves both views."""
    trained = itertools.cycle(zip(towers, state, strict=True))
    return [embed(t, own.variables, x) for x, (t, own) in zip(views, trained, strict=False)]


def embed_all(data: TwoViews, towers: Towers, state: State) -> Embeddings:
    train = embed_views(towers, state, data.train)
    check_outputs(train)
    return Embeddings(train, embed_views(towers, state, data.test))


def in_common_space(data: TwoViews, objective: Objective, outputs: Embeddings) -> Embeddings:
    """Deep CCA ends with a linear CCA of the towers' outputs. Other objectives need none."""
    if objective.aligns:
        return outputs
    cca = fit_canonical(*data.fitted(outputs.train))
    scale = np.sqrt(2 * len(data.fit_rows))  # to unit variance
    return Embeddings(*([(scale * x).astype("f4") for x in cca.project(*part)] for part in outputs))


def curve_point(
    data: TwoViews, flags: BridgeFlags, towers: Towers, state: State
) -> dict[str, float]:
    """What is followed on validation rows after each epoch."""
    held_out = embed_views(towers, state, data.held_out(data.train, CURVE_ROWS))
    if type(flags.make_objective()) is not BridgeLoss:
        fitted = embed_views(towers, state, data.fitted(data.train, CURVE_ROWS))
        return {"total_correlation": float(held_out_correlations(*fitted, *held_out).sum())}
    true, false = pair_distances(*held_out)
    loss = bridge_loss(true**2, false, np.ones_like(false), flags.alpha)
    return {"loss": float(loss), "accuracy": matching_scores(true, false, flags.gamma).accuracy}


def correlation_metrics(data: TwoViews, embeddings: Embeddings) -> dict[str, float]:
    """Table 2."""
    train, test = embeddings
    validation = held_out_correlations(*data.fitted(train), *data.held_out(train))
    return {
        "total_correlation": held_out_correlations(*train, *test).sum(),
        "per_dimension_sum": per_dimension_correlations(*test).sum(),
        "validation_total_correlation": validation.sum(),
    }


def _validation_views(data: TwoViews, embeddings: Embeddings, rule: Rule) -> list[np.ndarray]:
    return rule_space(rule, data.fitted(embeddings.train))(data.held_out(embeddings.train))


def best_rule(data: TwoViews, embeddings: Embeddings) -> Rule:
    """The rule whose accuracy and recall@1 on validation rows add up highest."""

    def merit(rule: Rule) -> float:
        views = _validation_views(data, embeddings, rule)
        distances = pair_distances(*views)
        accuracy = matching_scores(*distances, best_threshold(*distances)).accuracy
        return accuracy + recall_at_k(views[0], views[1], [1])[1]

    return max(RULE_NAMES, key=merit)


def matching_metrics(
    data: TwoViews, embeddings: Embeddings, rule: Rule, gamma: float
) -> tuple[dict[str, float], PairDistances]:
    """Table 1, and the test pairs' distances."""
    held_out = _validation_views(data, embeddings, rule)
    test = rule_space(rule, embeddings.train)(embeddings.test)
    validation, distances = pair_distances(*held_out), pair_distances(*test)
    chosen = best_threshold(*validation)
    at_chosen = matching_scores(*distances, chosen)._asdict()
    return {
        **matching_scores(*distances, gamma)._asdict(),
        "chosen_threshold": chosen,
        **{f"chosen_{name}": value for name, value in at_chosen.items()},
        "roc_auc": roc_auc(*distances),
        **{f"recall_at_{k}": value for k, value in recall_at_k(test[0], test[1]).items()},
        "validation_accuracy": matching_scores(*validation, gamma).accuracy,
        "validation_chosen_accuracy": matching_scores(*validation, chosen).accuracy,
        "validation_roc_auc": roc_auc(*validation),
        "validation_recall_at_1": recall_at_k(held_out[0], held_out[1], [1])[1],
    }, distances
