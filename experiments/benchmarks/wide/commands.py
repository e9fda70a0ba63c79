"""Whole processes, from start-up to their files: the command line and an experiment."""

import contextlib
import io
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import bnn_jax
from bnn_jax.cli.main import main
from bnn_jax.reporting.report import ViewPicture, render_report
from experiments.benchmarks.case import Work
from experiments.benchmarks.wide.files import write_tables
from experiments.benchmarks.wide.inputs import N_COMPONENTS, paired


def python(code: str) -> Work:
    """A new interpreter that runs one line."""
    if "cca_zoo" in code:
        import cca_zoo  # noqa: F401  (so that the case is skipped without it)
    return Work(lambda: _run("-c", code), lambda _: {})


def ours(job: str, **shape: Any) -> Work:
    scratch = tempfile.TemporaryDirectory()
    folder = Path(scratch.name)
    views = [f"--view={path}" for path in write_tables(folder, **shape)]
    applying = [f"--model={folder}", f"--out={folder / 'out.csv'}", "--overwrite"]
    commands = {
        "fit": ["bnn_jax", *_fit_arguments(folder)],
        "test": ["experiments.custom", *_study_flags(folder), f"--workdir={folder / 'run'}"],
        "embed": ["bnn_jax", "embed", views[0], *applying],
        "match": ["bnn_jax", "match", *views, *applying],
    }
    if job in ("embed", "match"):
        _fit_here(folder)

    def call() -> None:
        shutil.rmtree(folder / "run", ignore_errors=True)  # or the experiment would resume
        _run("-m", *commands[job])

    return Work(call, lambda _: _quality(job, Path(scratch.name)))


def peer(job: str, **shape: Any) -> Work:
    from experiments.benchmarks.wide import script

    scratch = tempfile.TemporaryDirectory()
    write_tables(Path(scratch.name), **shape)
    if job in ("embed", "match"):
        script.main("fit", Path(scratch.name), N_COMPONENTS)
    return Work(
        lambda: _run("-P", script.__file__, job, scratch.name, str(N_COMPONENTS)),
        lambda _: _quality(job, Path(scratch.name)),
    )


def our_report(**shape: Any) -> Work:
    with tempfile.TemporaryDirectory() as name:
        write_tables(Path(name), **shape)
        _fit_here(Path(name))
        figures = json.loads(Path(name, "metrics.json").read_bytes())
    model, views = bnn_jax.CCA(N_COMPONENTS), paired(**shape)[0]
    u, v = model.fit_transform(views)
    ids, names = np.arange(len(u)).astype(str), ["view0", "view1"]
    pictures = [
        ViewPicture(names[d], model.loadings(d), ids, z, None) for d, z in enumerate((u, v))
    ]
    pairs = names, np.c_[u[:, 0], v[:, 0]]
    return Work(lambda: render_report(figures, pictures, pairs, "", None), _page_size)


def peer_report(**shape: Any) -> Work:
    import matplotlib.figure  # noqa: F401  (off the clock, as our imports are)

    from experiments.benchmarks.wide import script

    embeddings = bnn_jax.CCA(N_COMPONENTS).fit_transform(paired(**shape)[0])
    return Work(lambda: script.report(embeddings), _page_size)


def _study_flags(folder: Path) -> list[str]:
    views = [f"--view={folder / f'view{d}.csv'}" for d in range(2)]
    return [*views, f"--n_components={N_COMPONENTS}", "--shrinkage=0"]


def _fit_arguments(folder: Path) -> list[str]:
    return ["fit", *_study_flags(folder), f"--out={folder}", "--overwrite"]


def _fit_here(folder: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        main(_fit_arguments(folder))


def _run(*arguments: str) -> None:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed: {done.stderr}")


def _quality(job: str, folder: Path) -> dict[str, float]:
    if job == "embed":
        return {"rows": pl.read_csv(folder / "out.csv").height}
    if job == "match":
        pairs = pl.read_csv(folder / "out.csv")
        found = int((pairs["query"] == pairs["candidate"]).sum())
        return {"recall_at_10": found / pairs["query"].n_unique()}
    if (summary := folder / "run" / "summary.json").exists():
        figures = json.loads(summary.read_bytes())["runs"][0]["metrics"]
    else:
        figures = json.loads((folder / "metrics.json").read_bytes())["held_out"]
    return {"held_out": figures["total_correlation"]}


def _page_size(page: str) -> dict[str, float]:
    return {"kilobytes": len(page) / 1000}
