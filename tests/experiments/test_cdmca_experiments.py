import json

import numpy as np
import pytest

from bnn_jax import CDMCA
from bnn_jax.data.linked_clusters import POSTER_SETTINGS, linked_clusters
from experiments import cdmca_comparison, cdmca_links, cdmca_synthetic
from experiments.harness import main
from tests.cdmca import poster


def run(module, workdir, *flags):
    name = module.EXPERIMENT.name
    main(module.EXPERIMENT, [f"--flagfile={name}.cfg", f"--workdir={workdir}", "--seeds=0", *flags])
    [record] = json.loads((workdir / "summary.json").read_text())["runs"]
    assert list((workdir / record["folder"]).glob("*.png"))
    return record["metrics"], workdir / record["folder"]


def test_locality_helps_in_the_posters_first_setting(tmp_path):
    flags = "--settings=1", "--repeats=40", "--n_components=4", "--bandwidths=0.3"
    metrics, _ = run(cdmca_synthetic, tmp_path, *flags)
    raw, plain, local = (metrics[f"nmi_setting1_k4_{m}"] for m in ("raw", "cdmca", "proposal_t0.3"))
    assert 0.7 < plain < local - 0.05 < raw

    views, links, _ = linked_clusters(np.random.default_rng(0), POSTER_SETTINGS[1], 40)
    batched = cdmca_synthetic.embed_repeats(views, links, 0.001, 0.3, 4)[7]
    alone = CDMCA(4, 0.001, "full", scale=None).fit_transform([x[7] for x in views], links[7])[0]
    poster.assert_same_space([batched], [alone], atol=1e-2)


def test_the_comparison_runs_offline_and_every_method_beats_chance(tmp_path):
    metrics, _ = run(cdmca_comparison, tmp_path)
    assert len(metrics) == 14 and min(metrics.values()) > 0.45


def test_corel5k_tags_and_mfeat_digits(tmp_path, data_dir):
    flags = f"--data_dir={data_dir}", "--datasets=corel5k,mfeat", "--save_embeddings"
    metrics, folder = run(cdmca_links, tmp_path, *flags)
    assert metrics["corel5k_precision_at_1"] >= 0.36 > metrics["corel5k_popular_precision_at_1"]
    assert metrics["mfeat_accuracy"] > 0.85
    assert np.load(folder / "embeddings_mfeat.npz")["test_5"].shape == (400, 10)


def test_cora_topics_show_in_the_embedding(tmp_path, data_dir):
    flags = f"--data_dir={data_dir}", "--datasets=cora", "--shrinkage=0.5", "--locality=none"
    assert run(cdmca_links, tmp_path, *flags)[0]["cora_accuracy"] > 0.72


def test_links_says_where_its_data_goes(tmp_path):
    with pytest.raises(SystemExit, match="--data_dir"):
        run(cdmca_links, tmp_path)
