"""Tables 1 and 2 of the bridge paper for a trained pair of towers, with their figures."""

from collections.abc import Hashable

import numpy as np

from bnn_jax.bridge.objectives import BridgeLoss
from bnn_jax.bridge.record import Record
from bnn_jax.bridge.state import Towers
from bnn_jax.metrics.matching import false_pairs
from bnn_jax.metrics.rules import RULE_NAMES, Rule
from bnn_jax.reporting import training_plots
from experiments import scoring
from experiments.bridge_flags import BridgeFlags
from experiments.bridge_runs import check_flags
from experiments.harness import Metric, Outcome, Run
from experiments.two_views import TwoViews

_CONSTANT_STD = 0.05  # a sigmoid output that is in use varies by 0.3 to 0.5

METRICS = {
    "accuracy": Metric("Accuracy at gamma", percent=True, headline=True),
    "precision": Metric("Precision at gamma", percent=True),
    "recall": Metric("Recall at gamma", percent=True),
    "f1": Metric("F1 at gamma", percent=True),
    "chosen_threshold": Metric("Threshold chosen on validation rows"),
    "chosen_accuracy": Metric("Accuracy at chosen", percent=True, headline=True),
    "chosen_precision": Metric("Precision at chosen", percent=True),
    "chosen_recall": Metric("Recall at chosen", percent=True),
    "chosen_f1": Metric("F1 at chosen", percent=True),
    "roc_auc": Metric("ROC AUC", percent=True),
    **{f"recall_at_{k}": Metric(f"Recall@{k} among all test rows", True) for k in (1, 5, 10)},
    "total_correlation": Metric("Held-out total correlation", headline=True),
    "per_dimension_sum": Metric("Per-dimension sum (no whitening)"),
    "constant_outputs": Metric("Outputs stuck at a constant", headline=True),
}


def check(flags: BridgeFlags, data: TwoViews) -> Hashable:
    return check_flags(flags, data), flags.gamma


def evaluate(data: TwoViews, run: Run[BridgeFlags], towers: Towers, record: Record) -> Outcome:
    """The bridge loss is scored by its own Eq. 1, and others by the rule that validates best."""
    flags, objective = run.config, run.config.make_objective()
    embeddings = scoring.embed_all(data, towers, record.state)
    by_equation_1 = isinstance(objective, BridgeLoss)
    rule: Rule = "distance" if by_equation_1 else scoring.best_rule(data, embeddings)
    metrics, distances = scoring.matching_metrics(data, embeddings, rule, flags.gamma)
    metrics |= scoring.correlation_metrics(data, embeddings)
    if objective.bounded:
        least_std = np.std(embeddings.train, axis=1).min(axis=0)
        metrics["constant_outputs"] = np.sum(least_std < _CONSTANT_STD)
    if flags.save_embeddings:
        embeddings.save(run.folder)

    chosen = metrics["chosen_threshold"]
    figures = {"distances": training_plots.distance_histogram(*distances, flags.gamma, chosen)}
    if data.test[0].ndim == 4:
        count = np.sum(distances.false < (flags.gamma if by_equation_1 else chosen))
        closest = false_pairs(len(data.test[0]))[:, np.argsort(distances.false)[:count]]
        images = np.concatenate(data.test, axis=2)
        figures["false_positives"] = training_plots.false_positives(images, *closest)
    for name, figure in figures.items():
        figure.savefig(run.folder / f"{name}.png", dpi=110)
    return Outcome(metrics, "" if by_equation_1 else f"Pairs are matched by {RULE_NAMES[rule]}.")
