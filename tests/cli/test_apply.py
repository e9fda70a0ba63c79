from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bnn_jax import CCA

FORMAT_1 = Path(__file__).with_name("tables_format_1.safetensors")


def test_embed_finds_the_view_and_its_columns_by_name(cli, tables):
    cli.fit()
    y = tables[1]
    y.assign(remark="fine").rename(columns=str.upper).iloc[:, ::-1].to_csv("new.tsv", sep="\t")
    embedding = cli.table("embed --model=out --view=new.tsv")
    assert list(embedding.id) == list(y.index)
    np.testing.assert_allclose(embedding.iloc[:, 1:], CCA(shrinkage=0).fit_transform(tables)[1])
    np.save("new.npy", y.to_numpy())
    unnamed = cli.table("embed --model=out --view=new.npy")
    np.testing.assert_allclose(unnamed.iloc[:, 1:], embedding.iloc[:, 1:])


def test_a_fitted_header_of_numbers_is_no_new_row(cli, tables):
    tables[0].set_axis(["101.2", "133.9", "240.1", "240.3"], axis=1).to_csv("x.csv", index=False)
    cli.fit("--header=true")
    assert len(cli.table("embed --model=out --view=x.csv")) == 60


def test_match_equals_the_estimator(cli, tables):
    model, (x, y) = CCA(shrinkage=0).fit(tables), tables
    model.save("python.safetensors")
    found = cli.table("match --model=python.safetensors --view=y.csv --view=x.csv --k=3")
    best, scores = model.match(y.loc[found["query"][::3]], x, 3, (1, 0))
    assert list(found.candidate) == list(x.index[best.ravel()])
    np.testing.assert_allclose(found.score, scores.ravel())
    within = cli.table("match --model=python.safetensors --view=x.csv --view=x.csv --k=99")
    assert len(within) == 60 * 59 and not (within["query"] == within.candidate).any()


def test_new_rows_get_the_fitted_adjustment(cli, tables):
    x = tables[0].assign(batch=["p", "q"] * 30)
    x.iloc[1, 0] = np.nan
    x.to_csv("x.csv")
    cli.fit("--covariates=batch --missing=impute")
    whole = cli.table("embed --model=out --view=x.csv")
    np.testing.assert_allclose(whole.iloc[::2, 1:].mean(), 0, atol=1e-9)
    x.iloc[1:2].to_csv("one.csv")
    np.testing.assert_allclose(
        cli.table("embed --model=out --view=one.csv").iloc[0, 1:].astype(float),
        whole.iloc[1, 1:].astype(float),
    )
    for frame, message in [
        (x.assign(batch="r"), r"row 2, column 6 \('batch'\): 'r' is not one of"),
        (x.drop(columns="batch"), "adjusts x for 'batch'"),
        (x.drop(columns="c"), "lacks 1 column of x: 'c'"),
        (x.drop(columns="batch").T, "--transpose"),
    ]:
        frame.to_csv("bad.csv")
        with pytest.raises(SystemExit, match=message):
            cli.run("embed --model=out --view=bad.csv")


def test_no_file_is_overwritten_unasked(cli, tables):
    cli.fit()
    Path("mine.csv").write_text("mine")
    for out, message in [("mine.csv", "--overwrite"), ("x.csv --overwrite", "one of the inputs")]:
        with pytest.raises(SystemExit, match=message):
            cli.run(f"embed --model=out --view=x.csv --out={out}")
    assert Path("mine.csv").read_text() == "mine"
    cli.run("embed --model=out --view=x.csv --out=mine.csv --overwrite")
    assert len(pd.read_csv("mine.csv")) == 60


def test_a_model_of_the_first_format_still_opens(cli):
    Path("new.csv").write_text("id,b,a,batch,age\nn1,0.5,,q,40\nn2,-1,2,p,61\n")
    embedding = cli.table(f"embed --model='{FORMAT_1}' --view=new.csv")
    np.testing.assert_allclose(embedding.component_1, [-0.04446758549850138, 1.0669090375739243])
    Path("tags.csv").write_text("sea\nsky\n")
    assert list(cli.table(f"embed --model='{FORMAT_1}' --view=tags.csv").id) == ["sea", "sky"]
