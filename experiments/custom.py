"""Seed sweeps and ablations of any method on a user's own files."""

import dataclasses

import numpy as np

from bnn_jax.cli.evaluation import N_FOLDS, evaluate
from bnn_jax.cli.matching import DEPTHS
from bnn_jax.cli.methods import Recipe, choose_recipe, estimator_class, fit_pipeline
from bnn_jax.cli.options import Analysis, FileFlags, StudyFlags
from bnn_jax.cli.output import say
from bnn_jax.cli.study import Study, read_study
from experiments.harness import Experiment, Metric, Outcome, Run, flag, main, one_by_one

METRICS = {
    "total_correlation": Metric("Held-out total correlation", headline=True),
    "first_correlation": Metric("Held-out first correlation", headline=True),
    "p_value": Metric("p-value of the first component"),
    "real_components": Metric("Components that beat chance"),
    **{
        f"found_at_{depth}": Metric(f"A partner in the top {depth}", True, headline=depth == 1)
        for depth in DEPTHS
    },
    "chance_at_1": Metric("A partner in the top 1, by chance", percent=True),
}


@dataclasses.dataclass(frozen=True)
class Config(Analysis):
    """Measures a method on held-out rows of your own files, which are read as by `bnn-jax fit`.
    A seed draws the folds and starts the network. Every setting of a sweep gets the same folds."""

    folds: int = flag(
        N_FOLDS,
        "How many fifths to hold out in turn, up to 1,000 rows.",
        at_least=1,
        at_most=N_FOLDS,
    )
    save_embeddings: bool = flag(
        False, "Also fit on all rows, and write embeddings.npz: ids_0, view_0, ...", role="output"
    )


def load(config: Config) -> Study:
    study = read_study(config)
    say(study.notes)
    return dataclasses.replace(study, notes=[])  # they hold paths, which are no part of the data


def check(config: Config, study: Study) -> tuple[Recipe, int, int]:
    recipe = choose_recipe(config, study)
    estimator_class(recipe)  # a network brings JAX, which the harness asks for the other hosts
    return recipe, config.n_permutations, config.folds


def run_one(run: Run[Config], study: Study) -> Outcome:
    recipe = choose_recipe(run.config, study)
    config = run.config
    _, test, matching, _ = evaluate(recipe, study, run.seed, config.n_permutations, config.folds)
    if run.config.save_embeddings:
        pipeline = fit_pipeline(recipe, study.schemas, study.views, study.links, run.seed)
        arrays = {f"view_{d}": pipeline.embed(rows, d) for d, rows in enumerate(study.views)}
        arrays |= {f"ids_{d}": rows.ids.astype(str) for d, rows in enumerate(study.views)}
        np.savez(run.folder / "embeddings.npz", allow_pickle=False, **arrays)
    first = matching[0]
    return Outcome(
        {
            "total_correlation": test.correlations.sum(),
            "first_correlation": test.correlations[0],
            "p_value": test.p_values[0],
            "real_components": test.n_real,
            **{f"found_at_{k}": found for k, found in zip(DEPTHS, first.found, strict=True)},
            "chance_at_1": first.chance[0],
        }
    )


EXPERIMENT = Experiment(
    name="custom",
    config=Config,
    load=load,
    run_all=one_by_one(run_one),
    data_flags=tuple(
        f.name for group in (FileFlags, StudyFlags) for f in dataclasses.fields(group)
    ),
    check=check,
    metrics=METRICS,
)

if __name__ == "__main__":
    main(EXPERIMENT)
