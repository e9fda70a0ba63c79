"""The peer of the command line: a script on Polars, cca-zoo and Faiss, which imports nothing ours.

python script.py fit|test|embed|match FOLDER N_COMPONENTS
"""

import io
import json
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from cca_zoo.linear import RidgeCCA

_SHUFFLES, _MATCHES = 199, 10


def read(folder: Path) -> tuple[pl.Series, list[Any]]:
    left, right = (pl.read_csv(folder / f"view{d}.csv") for d in range(2))
    right = left.select("id").join(right, "id", maintain_order="left")
    return left["id"], [table.drop("id").to_numpy() for table in (left, right)]


def test(folder: Path, model: Any, views: list[Any]) -> None:
    """Held-out correlations from five folds, and their p-values from shuffles."""
    from cca_zoo.model_selection import cross_val_predict

    u, v = (z / np.linalg.norm(z, axis=0) for z in cross_val_predict(model, views, cv=5))
    rng, observed = np.random.default_rng(0), np.einsum("nk,nk->k", u, v)
    chance = [np.einsum("nk,nk->k", u, v[rng.permutation(len(v))]) for _ in range(_SHUFFLES)]
    p_values = (1 + np.sum(chance >= observed, axis=0)) / (1 + _SHUFFLES)
    held_out = {"total_correlation": observed.sum(), "p_values": p_values.tolist()}
    (folder / "metrics.json").write_text(json.dumps({"held_out": held_out}))


def report(embeddings: list[np.ndarray]) -> str:
    """A page with each view's first two components, and the first against the first."""
    from matplotlib.figure import Figure

    figure, page = Figure(), io.StringIO()
    u, v = (z[:: -(-len(z) // 1000)] for z in embeddings)
    panels = u[:, :2].T, v[:, :2].T, np.stack([u[:, 0], v[:, 0]])
    for axes, points in zip(figure.subplots(1, 3), panels, strict=True):
        axes.plot(*points, ".")
    figure.savefig(page, format="svg")
    return f"<!doctype html>{page.getvalue()}"


def match(ids: pl.Series, embeddings: list[np.ndarray]) -> pl.DataFrame:
    import faiss

    u, v = (np.ascontiguousarray(z, np.float32) for z in embeddings)
    for embedding in (u, v):
        faiss.normalize_L2(embedding)
    scores, best = faiss.knn(u, v, _MATCHES, faiss.METRIC_INNER_PRODUCT)
    queries, candidates = ids.gather(np.arange(best.size) // _MATCHES), ids.gather(best.ravel())
    return pl.DataFrame({"query": queries, "candidate": candidates, "score": scores.ravel()})


def main(job: str, folder: Path, n_components: int) -> None:
    stored = folder / "model.pickle"
    if job == "embed":
        model, table = pickle.loads(stored.read_bytes()), pl.read_csv(folder / "view0.csv")
        embedding = (table.drop("id").to_numpy() - model.means_[0]) @ model.weights_[0]
        pl.DataFrame(embedding).insert_column(0, table["id"]).write_csv(folder / "out.csv")
        return
    ids, views = read(folder)
    if job == "match":
        embeddings = pickle.loads(stored.read_bytes()).transform(views)
        match(ids, embeddings).write_csv(folder / "out.csv")
        return
    model = RidgeCCA(n_components, shrinkage=1e-6)
    test(folder, model, views)
    if job == "fit":
        stored.write_bytes(pickle.dumps(model.fit(views)))
        (folder / "report.html").write_text(report(model.transform(views)), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
