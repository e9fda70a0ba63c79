import numpy as np
import pytest

from bnn_jax.data.cora import load_cora
from bnn_jax.data.corel5k import load_corel5k
from bnn_jax.data.linked_clusters import POSTER_SETTINGS, linked_clusters
from bnn_jax.data.mfeat import load_mfeat


def test_cora(data_dir):
    cora = load_cora(data_dir / "cora")
    assert cora.words.shape == (2708, 1433) and len(set(cora.topics)) == 7
    assert cora.citations.sum() == 2 * 5278 and not (cora.citations != cora.citations.T).nnz


def test_corel5k(data_dir):
    images, tags = load_corel5k(data_dir / "corel5k", "test")
    assert images.shape == (500, 499) and tags.shape == (500, 374)
    assert list(tags[[0]].nonzero()[1]) == [1, 2, 3, 4] and images[0, 22] == 1


def test_mfeat(data_dir):
    views, digits = load_mfeat(data_dir / "mfeat", ["mor", "zer"])
    assert [view.shape for view in views] == [(2000, 6), (2000, 47)]
    assert list(np.bincount(digits)) == [200] * 10 and views[0][0, 3] == 133.15


def test_linked_clusters_follow_the_poster():
    views, links, clusters = linked_clusters(np.random.default_rng(0), POSTER_SETTINGS[2], 200)
    same = clusters[:, None] == clusters
    assert views[1].shape == (200, 50, 10) and not links[:, ~same].any()
    assert links[:, same].mean() == pytest.approx(0.2, abs=0.01)
    assert views[0][:, :10].var(axis=1, ddof=1).mean() == pytest.approx(1.5**2, rel=0.03)


def test_mfeat_without_its_header_does_not_lose_a_row(tmp_path):
    (tmp_path / "mfeat-mor.csv").write_text("1,0,7\n2,1,7\n")
    with pytest.raises(ValueError, match="starts with 0,1,2"):
        load_mfeat(tmp_path, ["mor"])


ARFF = "@relation r\n@attribute word {0,1}\n@attribute sky {0,1}\n@data\n{0 1,1 1}\n{}\n"
SMALL_FILES = {
    "cora.content": "7\t0\t1\tTheory\n9\t1\t1\tRules\n",
    "cora.cites": "7\t9\n",
    "Corel5k.xml": '<labels><label name="sky"/></labels>',
    "Corel5k-test-sparse.arff": ARFF,
    "mfeat-mor.csv": "0,1,0\n2,3,7\n",
}


def load_small(folder, changes):
    for name, text in (SMALL_FILES | changes).items():
        (folder / name).write_text(text)
    return load_cora(folder), load_corel5k(folder, "test"), load_mfeat(folder, ["mor"])


def test_a_last_image_without_words_or_tags_is_kept(tmp_path):
    assert load_small(tmp_path, {})[1].tags.toarray().tolist() == [[1], [0]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, "") for name in SMALL_FILES),
        ("cora.cites", "#N/A\t9\n7\t9\n"),
        ("cora.cites", "7\n9\n"),
        ("cora.content", "7\t0\t1\n9\t1\t1\n"),
        ("cora.content", SMALL_FILES["cora.content"] * 2),
        ("cora.content", "7\tNaN\t1\tTheory\n9\t1\t1\tRules\n"),
        ("Corel5k.xml", '<labels><label name="Sky"/></labels>'),
        ("Corel5k-test-sparse.arff", ARFF + "{0 ?}\n"),
        ("Corel5k.xml", '<?xml version="1.0" encoding="utf-9"?><labels/>'),
        ("Corel5k-test-sparse.arff", ARFF.replace("@attribute word ", "@attribute")),
        ("Corel5k-test-sparse.arff", ARFF.replace("sky {0,1}", "sky {{}")),
        *(("mfeat-mor.csv", f"0,1,0\n{row}\n") for row in ("nan,3,7", "2,inf,7", "2,3,7.5")),
        ("mfeat-mor.csv", "0,1,0\n#N/A,3,7\n2,3,7\n"),
    ],
)
def test_a_damaged_file_is_named(name, text, tmp_path):
    with pytest.raises(ValueError, match=name):
        load_small(tmp_path, {name: text})
