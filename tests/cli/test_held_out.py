import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from bnn_jax.cli import evaluation
from bnn_jax.cli.baseline import HeldOut, significance
from bnn_jax.cli.preparation import learn_preparation, prepare
from bnn_jax.cli.rows import Rows
from bnn_jax.links import Sparse


def write_views(views, **columns):
    ids = pd.Index([f"s{n}" for n in range(len(views[0]))], name="id")
    pd.DataFrame(views[0], ids).add_prefix("x").assign(**columns).to_csv("x.csv")
    pd.DataFrame(views[1], ids).add_prefix("y").to_csv("y.csv")


def test_noise_is_called_nothing(cli):
    rng = np.random.default_rng(0)
    write_views([rng.normal(size=(21, 15)), rng.normal(size=(21, 6))])
    printed = cli.run("fit --view=x.csv --view=y.csv --out=out").out
    with open("out/report.html", encoding="utf-8") as page:
        assert "No real relationship" in printed and "No real relationship" in page.read()


def test_repeated_samples_look_related_unless_they_are_grouped(cli):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(16), [3, 4, 5, 6] * 4)
    views = [rng.normal(size=(16, p))[patient] + 0.1 * rng.normal(size=(72, p)) for p in (9, 8)]
    write_views(views, patient=patient)
    assert cli.fit("--ignore_columns=patient")["held_out"]["real_components"] == 2
    assert cli.fit("--groups=patient")["held_out"]["real_components"] == 0
    untested = cli.fit("--groups=patient --covariates=patient --categorical=patient")
    assert untested["held_out"] is None and "--groups" in untested["untested_because"]


def test_a_repeating_id_must_be_declared(cli, tables):
    tables[0].assign(patient_id=np.arange(60) // 3).to_csv("x.csv")
    with pytest.raises(SystemExit, match="--groups='patient_id'"):
        cli.fit()
    assert cli.fit("--groups=patient_id")["views"][0]["groups"] == 20
    assert cli.fit("--ignore_columns=patient_id")["views"][0]["groups"] is None


def test_a_column_in_both_tables_is_no_relationship(cli, tables):
    age = np.arange(60) % 7 + 0.5
    tables[0].assign(age=age).to_csv("x.csv")
    tables[1].assign(Age=np.r_[np.nan, 99, age[2:]])[::-1].to_csv("y.csv")
    with pytest.raises(SystemExit, match="both have the column 'age'"):
        cli.fit("--missing=impute")
    tables[1].assign(age=age[::-1]).to_csv("y.csv")
    assert cli.fit()["views"][1]["columns"] == 4


def test_an_unrelated_third_view_neither_hides_nor_shares_a_relationship(cli, tables):
    np.save("z.npy", np.random.default_rng(1).normal(size=(60, 3)))
    tables[1].to_csv("y.csv")
    printed = cli.run("fit --view=x.csv --view=y.csv --view=z.npy --shrinkage=0 --out=out").out
    assert "There is a real relationship between x and y." in printed
    assert "None was found between x and z, nor between y and z." in printed
    assert Path("out/report.html").read_text().count("confirmed for this view") == 1


def test_many_unrelated_views_do_not_add_up_to_a_finding():
    rng, paired = np.random.default_rng(0), Sparse.from_matrix(scipy.sparse.eye_array(30))
    graph = dict.fromkeys(itertools.combinations(range(5), 2), paired)
    studies = (HeldOut(list(rng.normal(size=(5, 30, 1))), graph, [None] * 5) for _ in range(30))
    assert sum(significance(each, 19, 0, seed=0).n_real for each in studies) <= 4  # else about 12


def test_a_fold_that_cannot_be_fitted_leaves_the_others(cli, tables):
    tables[1][["u"]].assign(rare=np.arange(60) == 0).to_csv("y.csv")
    held_out = cli.fit()["held_out"]
    assert held_out["folds"] == 4 and held_out["correlations"][0] > 0.7


def test_a_batch_is_not_brought_back_by_imputing(cli):
    rng, batch = np.random.default_rng(0), np.arange(90) % 3
    views = [rng.normal(size=(90, 3)) + 20 * (batch == 1)[:, None] for _ in range(2)]
    for view in views:
        view[:18, 0] = np.nan
    write_views(views, batch=batch)
    assert cli.fit("--missing=impute --label=batch")["held_out"]["real_components"] > 0
    assert cli.fit("--missing=impute --covariates=batch")["held_out"]["real_components"] == 0


def test_no_held_out_row_has_a_say_in_imputing_or_adjusting(cli, monkeypatch):
    rng, fits, fit_pipeline = np.random.default_rng(0), [], evaluation.fit_pipeline
    x, age = rng.normal(size=(40, 3)), rng.normal(size=40)
    x[::7, 1] = np.nan
    write_views([x, rng.normal(size=(40, 2))], age=age)

    def spy(recipe, schemas, views, *rest):
        fits.append((views[0].ids, fit_pipeline(recipe, schemas, views, *rest)))
        return fits[-1][1]

    monkeypatch.setattr(evaluation, "fit_pipeline", spy)
    cli.fit("--missing=impute --covariates=age")
    assert [len(ids) for ids, _ in fits] == [32] * 5
    for ids, pipeline in fits:
        rows = [row for name in ids if (row := int(name[1:])) % 7]
        (covariate,), means, effects = pipeline.preparations[0]
        assert means[1] == pytest.approx(x[rows, 1].mean())
        assert effects[1, 1] / covariate.scale == pytest.approx(
            np.polyfit(age[rows], x[rows, 1], 1)[0]
        )


def test_sparse_rows_are_imputed_like_dense_ones():
    values = np.array([[1, 0], [np.nan, 2], [0, np.nan]])
    rows = Rows(scipy.sparse.csr_array(values), np.arange(3), {})
    assert prepare(learn_preparation(rows), rows).toarray().tolist() == [[1, 0], [0.5, 2], [0, 1]]


@pytest.mark.parametrize(("size", "overlap"), [(1, 0), (1, 1), (4, 0)])
def test_the_baseline_is_that_of_the_normal_approximation(size, overlap):
    groups = np.repeat(np.arange(400), size)
    views = [view[groups] for view in np.random.default_rng(0).normal(size=(2, 400, 1))]
    graph = {(0, 1): Sparse.from_matrix(scipy.sparse.eye_array(len(groups)))}
    found = significance(HeldOut(views, graph, [groups, groups]), 399, overlap, seed=0)
    assert found.baseline[0] == pytest.approx(1.645 * np.sqrt((1 + 1.7 * overlap) / 400), rel=0.12)


def test_matching_by_chance_is_one_over_the_candidates(cli, tables):
    forward, _ = cli.fit()["held_out"]["matching"]
    assert forward["n_candidates"] == 12 and forward["found"][1] > 0.8
    np.testing.assert_allclose(forward["chance"], np.array([1, 5, 10]) / 12)
