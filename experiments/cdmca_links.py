"""CDMCA or the bridge network on real links: citations, tags, and six views of the same digits."""

import dataclasses
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import scipy.sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import normalize

from bnn_jax import CDMCA, BridgeNetwork
from bnn_jax.data.cora import Cora, load_cora
from bnn_jax.data.corel5k import TaggedImages, load_corel5k
from bnn_jax.data.mfeat import VIEWS, load_mfeat
from bnn_jax.links import Sparse
from bnn_jax.metrics.clustering import neighbour_accuracy
from bnn_jax.reporting.common_space import bar_chart, embedding_panels
from experiments.harness import Experiment, Metric, Outcome, Run, flag, main, one_by_one

_HELD_OUT = 0.2
METRICS = {
    "cora_accuracy": Metric("Cora: accuracy", percent=True, headline=True),
    "cora_raw_accuracy": Metric("Cora: accuracy on the raw words", percent=True),
    "corel5k_precision_at_1": Metric("Corel5k: precision@1", percent=True, headline=True),
    "corel5k_popular_precision_at_1": Metric("Corel5k: the most popular tag", percent=True),
    "mfeat_cross_view_accuracy": Metric(
        "mfeat: accuracy across views", percent=True, headline=True
    ),
    "mfeat_accuracy": Metric("mfeat: accuracy of the views' mean", percent=True),
    "mfeat_total_correlation": Metric("mfeat: held-out total correlation"),
}


@dataclasses.dataclass(frozen=True)
class Config:
    """Classifies held-out Cora papers, tags Corel5k's test images, and matches held-out digits
    across mfeat's six views. A seed draws the split of Cora and mfeat, and the model's folds."""

    data_dir: Path | None = flag(None, "Holds cora/, corel5k/ and mfeat/.", role="means")
    datasets: tuple[Literal["cora", "corel5k", "mfeat"], ...] = flag(
        ("cora", "corel5k", "mfeat"), "Which to run."
    )
    mfeat_views: tuple[str, ...] = flag(VIEWS, "Two or more of mfeat's views.")
    link_share: float = flag(1.0, "Of the training links, that are known.", at_least=0, at_most=1)
    method: Literal["cdmca", "bridge"] = flag("cdmca", "The estimator.")
    closed_form: bool = flag(True, "For bridge: let CDMCA's solution join the towers' outputs.")
    n_components: int | None = flag(None, "K. Default: 30, 50 and 10 for the three.", at_least=1)
    shrinkage: Literal["auto"] | float = flag("auto", "For cdmca: 0 to 1.", at_least=0, at_most=1)
    locality: Literal["auto", "full"] | int | None = flag("auto", "Neighbours.", at_least=1)
    save_embeddings: bool = flag(False, "Write embeddings_NAME.npz for each set.", role="output")

    def __post_init__(self) -> None:
        if self.method == "bridge" and self.shrinkage != "auto":
            raise ValueError("--shrinkage is for --method=cdmca.")
        if len(self.mfeat_views) < 2:
            raise ValueError(f"--mfeat_views needs two or more of {','.join(VIEWS)}.")


def new_model(run: Run[Config], n_components: int) -> CDMCA | BridgeNetwork:
    config, size = run.config, run.config.n_components or n_components
    if config.method == "cdmca":
        return CDMCA(size, config.shrinkage, config.locality, seed=run.seed)
    closed_form = "auto" if config.closed_form else False
    return BridgeNetwork(size, locality=config.locality, seed=run.seed, closed_form=closed_form)


def known_links(run: Run[Config], links: Any) -> Any:
    """A random `link_share` of a sparse matrix's entries."""
    entries = Sparse.from_matrix(links)
    places = np.random.default_rng(run.seed).permutation(len(entries.left))
    return entries.select(places < run.config.link_share * len(places)).to_matrix()


def split(run: Run[Config], n_rows: int) -> list[np.ndarray]:
    parts = train_test_split(np.arange(n_rows), test_size=_HELD_OUT, random_state=run.seed)
    return [np.sort(rows) for rows in parts]


def record(
    run: Run[Config],
    name: str,
    train: list[np.ndarray],
    test: list[np.ndarray],
    classes: Any = None,
) -> None:
    """Saves a data set's embeddings if asked, and draws held-out ones that have classes."""
    if run.config.save_embeddings:
        parts = {"train": train, "test": test}
        arrays = {f"{part}_{d}": x for part in parts for d, x in enumerate(parts[part])}
        np.savez(run.folder / f"embeddings_{name}.npz", allow_pickle=False, **arrays)
    if classes is not None and test[0].shape[1] >= 2:
        figure = embedding_panels({f"{name}: held-out rows": test}, classes)
        figure.savefig(run.folder / f"{name}.png", dpi=160)


def run_cora(run: Run[Config], cora: Cora) -> dict[str, float]:
    """Held-out papers are in no part of the fit, and neither are their citations."""
    train, test = split(run, len(cora.topics))
    citations = known_links(run, cora.citations[train][:, train])
    model = new_model(run, 30).fit([cora.words[train]], citations)
    embedding = model.transform(cora.words, view=0)
    record(run, "cora", [embedding[train]], [embedding[test]], cora.topics[test])

    def accuracy(features: Any) -> float:
        classifier = LogisticRegression(max_iter=1000).fit(features[train], cora.topics[train])
        return classifier.score(features[test], cora.topics[test])

    return {
        "cora_accuracy": accuracy(normalize(embedding)),
        "cora_raw_accuracy": accuracy(cora.words),
    }


def run_corel5k(run: Run[Config], splits: list[TaggedImages]) -> dict[str, float]:
    train, test = splits
    names, truth = scipy.sparse.eye_array(train.tags.shape[1]), test.tags.toarray()
    model = new_model(run, 50).fit([train.images, names], known_links(run, train.tags))
    record(run, "corel5k", *(model.transform([part.images, names]) for part in splits))
    best, _ = model.match(test.images, names, k=1)
    return {
        "corel5k_precision_at_1": np.take_along_axis(truth, best, axis=1).mean(dtype=float),
        "corel5k_popular_precision_at_1": truth[:, train.tags.sum(axis=0).argmax()].mean(
            dtype=float
        ),
    }


def run_mfeat(run: Run[Config], data: tuple[list[np.ndarray], np.ndarray]) -> dict[str, float]:
    """Across views: whether a held-out row's best match in another view is the same digit."""
    views, digits = data
    train, test = split(run, len(digits))
    known, new = ([view[rows] for view in views] for rows in (train, test))
    pairs = None if run.config.link_share == 1 else known_links(run, scipy.sparse.eye(len(train)))
    links = dict.fromkeys(itertools.combinations(range(len(views)), 2), pairs)
    model = new_model(run, 10).fit(known, links)
    record(run, "mfeat", model.transform(known), model.transform(new), digits[test])
    found = [
        digits[train][model.match(new[d], known[e], k=1, views=(d, e))[0][:, 0]]
        for d, e in itertools.permutations(range(len(views)), 2)
    ]
    known_mean, new_mean = (np.mean(model.transform(rows), axis=0) for rows in (known, new))
    return {
        "mfeat_cross_view_accuracy": np.mean(found == digits[test]),
        "mfeat_accuracy": neighbour_accuracy(known_mean, digits[train], new_mean, digits[test]),
        "mfeat_total_correlation": model.score(new),
    }


DATASETS: dict[str, tuple[Callable, Callable]] = {
    "cora": (lambda folder, _: load_cora(folder), run_cora),
    "corel5k": (
        lambda folder, _: [load_corel5k(folder, p) for p in ("train", "test")],
        run_corel5k,
    ),
    "mfeat": (lambda folder, config: load_mfeat(folder, config.mfeat_views), run_mfeat),
}


def load(config: Config) -> dict[str, Any]:
    if config.data_dir is None:
        raise ValueError("Pass --data_dir. docs/cdmca.md lists the files and where to get them.")
    return {name: DATASETS[name][0](config.data_dir / name, config) for name in config.datasets}


def run_one(run: Run[Config], data: dict[str, Any]) -> Outcome:
    metrics: dict[str, float] = {}
    for name, loaded in data.items():
        metrics |= DATASETS[name][1](run, loaded)
    shares = {
        METRICS[name].label: value for name, value in metrics.items() if METRICS[name].percent
    }
    bar_chart(shares, "On held-out rows").savefig(run.folder / "results.png", dpi=120)
    return Outcome(metrics)


EXPERIMENT = Experiment(
    name="cdmca_links",
    config=Config,
    load=load,
    run_all=one_by_one(run_one),
    data_flags=("data_dir", "datasets", "mfeat_views"),
    metrics=METRICS,
)

if __name__ == "__main__":
    main(EXPERIMENT)
