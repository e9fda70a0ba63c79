"""`bnn-jax embed` and `bnn-jax match`."""

import numpy as np

from bnn_jax.cli.commands import Embed, Match
from bnn_jax.cli.matching import without_own_rows
from bnn_jax.cli.methods import Pipeline
from bnn_jax.cli.new_rows import read_new_rows
from bnn_jax.cli.output import as_csv, check_writable, component_columns, say, write_result
from bnn_jax.cli.rows import Rows
from bnn_jax.cli.stored import MODEL_NAME, load_pipeline

MAX_MATCHES = 50_000_000


def embed(flags: Embed) -> None:
    pipeline, [(view, rows)] = _load(flags, 1, "one --view")
    columns = {"id": rows.ids, **component_columns(pipeline.embed(rows, view))}
    write_result(flags.out, as_csv(columns))


def match(flags: Match) -> None:
    pipeline, [(d, queries), (e, candidates)] = _load(flags, 2, "--view=QUERIES --view=CANDIDATES")
    is_one_table = d == e and flags.view[0].resolve() == flags.view[1].resolve()
    k = min(flags.k + is_one_table, len(candidates))
    if len(queries) * k > MAX_MATCHES:
        raise ValueError(
            f"That is more than {MAX_MATCHES:,} matches. Lower --k, or split the queries."
        )
    best, scores = pipeline.estimator.match(
        pipeline.inputs(queries, d), pipeline.inputs(candidates, e), k, (d, e)
    )
    if is_one_table:
        best, scores = without_own_rows(best, np.arange(len(best)), scores)
    columns = {
        "query": np.repeat(queries.ids, best.shape[1]),
        "rank": np.tile(np.arange(best.shape[1]) + 1, len(best)),
        "candidate": candidates.ids[best.ravel()],
        "score": scores.ravel(),
    }
    write_result(flags.out, as_csv(columns))


def _load(flags: Embed | Match, count: int, usage: str) -> tuple[Pipeline, list[tuple[int, Rows]]]:
    if flags.model is None or len(flags.view) != count:
        raise ValueError(f"Give --model=DIR and {usage}. See --help.")
    if flags.as_view and len(flags.as_view) != count:
        raise ValueError("--as_view takes one name for each --view, with a comma between them.")
    stored = load_pipeline(flags.model)
    model = flags.model / MODEL_NAME if flags.model.is_dir() else flags.model
    inputs = [*flags.view, *flags.metadata, model]
    check_writable([flags.out] if flags.out else [], flags.overwrite, inputs)
    tables = []
    for place in range(count):
        view, rows, notes = read_new_rows(flags, stored, place)
        say(notes)
        tables.append((view, rows))
    return stored.pipeline, tables
