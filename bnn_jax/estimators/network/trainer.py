"""Training the towers on some of the rows. Every part shares one compiled step."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax

from bnn_jax.bridge.batches import epoch_shape
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.early_stopping import Variables, train_averaged
from bnn_jax.bridge.input_dropout import InputDropout
from bnn_jax.bridge.jobs import Job
from bnn_jax.bridge.padding import rounded
from bnn_jax.bridge.problem import Problem, for_training, with_positives
from bnn_jax.bridge.sparse_rows import SparseRows
from bnn_jax.bridge.state import Towers
from bnn_jax.cdmca.dataset import Dataset
from bnn_jax.cdmca.problem import weighted_graph
from bnn_jax.cdmca.settings import Locality
from bnn_jax.estimators.network.settings import NetworkSettings
from bnn_jax.estimators.network.towers import is_narrow
from bnn_jax.links import Weights
from bnn_jax.links.composite import Smoothed
from bnn_jax.links.samplers import Among, Sampler, WithSelf
from bnn_jax.links.splits import Part
from bnn_jax.links.walks import walk

_MAX_ROUNDS = 100
_SPARSE_DROPOUT, _DENSE_DROPOUT = 0.6, 0.2
_SELF_SHARE = 0.4
_QUIET_SECONDS = 10


@dataclasses.dataclass(frozen=True)
class Trainer:
    settings: NetworkSettings
    data: Dataset
    views: Sequence[Any]  # from `training_view`
    towers: Towers
    locality: Locality

    def train(
        self, part: Part, epochs: int | None, measure: Callable[[Variables], float] | None = None
    ) -> tuple[Variables, int]:
        """For `epochs`, or with None until `measure` stops rising. Gives the epochs that count."""
        has_all_rows = list(map(len, part.rows)) == self.data.n_rows
        # If links were held out and not rows, sparing them as negatives would give them away.
        spared = part.graph if has_all_rows else self.data.graph
        graph = {pair: for_training(pair, links) for pair, links in spared.items()}
        problem = with_positives(Problem(tuple(self.views), graph), self._positives(part))
        config = self._config(epochs)
        shape = epoch_shape(config, graph)
        key = jax.random.key(self.settings.seed)
        job = Job(key, self.towers, config, quiet_seconds=_QUIET_SECONDS)
        trained = train_averaged(job, problem, None if epochs else measure)
        n_links = trained.epochs * shape.steps * shape.batch_size
        return trained.variables, epochs or max(1, n_links // max(self.data.n_rows))

    def _config(self, epochs: int | None) -> TrainConfig:
        """Its epochs are rounds of 1,024 links or more, since the host has work after each."""
        n_rows, rounds = max(self.data.n_rows), _MAX_ROUNDS
        links = rounded(n_rows)
        if epochs:
            batch_size = min(self.settings.batch_size, links)
            rounds = math.ceil(epochs * n_rows / (links - links % batch_size))
            links = batch_size * math.ceil(epochs * n_rows / (rounds * batch_size))
        return dataclasses.replace(
            self.settings.config(self.data.graph),
            epochs=rounds,
            epoch_links=links,
            augmentation=InputDropout(tuple(map(self._dropout_rate, range(len(self.views))))),
        )

    def _positives(self, part: Part) -> dict[tuple[int, int], Among]:
        graph = part.graph
        if self.locality is not None:
            graph = weighted_graph(self.settings.linear, self.data.take(part), self.locality)
        positives: dict[tuple[int, int], Among] = {}
        for (d, e), links in graph.items():
            sampler = _sampler((d, e), links)
            if d == e and self._dropout_rate(d):  # which makes two copies of a row differ
                sampler = WithSelf(sampler, len(part.rows[d]), _SELF_SHARE)
            positives[d, e] = Among(sampler, part.rows[d], part.rows[e])
        return positives

    def _dropout_rate(self, view: int) -> float | None:
        """Cells are hidden only where others can stand in for them."""
        if view in self.data.catalogues or is_narrow(self.views[view].shape[1:]):
            return None
        return _SPARSE_DROPOUT if isinstance(self.views[view], SparseRows) else _DENSE_DROPOUT


def _sampler(pair: tuple[int, int], links: Weights) -> Sampler:
    if isinstance(links, Smoothed):
        return walk(links.left_kernel, links.links, links.right_kernel)
    return for_training(pair, links)
