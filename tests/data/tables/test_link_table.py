import numpy as np
import pytest

from bnn_jax.data.tables.link_table import read_links
from bnn_jax.data.tables.source import Dialect, Source
from bnn_jax.data.tables.view import View


def view(name, ids):
    return View(name, np.zeros((len(ids), 1)), (1,), ids=np.array(ids, object))


VIEWS = {"images": view("images", ["01", "02", "03"]), "tags": view("tags", ["sky", "sea"])}
NUMBERED = {"users": view("users", ["1", "2"]), "films": view("films", ["1", "2"])}


@pytest.fixture
def read(tmp_path):
    def read_content(content, views=VIEWS, pair=None, drop=False):
        (tmp_path / "links.csv").write_text(content)
        return read_links(Source(tmp_path / "links.csv"), views, pair, Dialect(), drop)

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        "from,to,weight\n01,sea,2\n03,sky,1",
        "01\tsea\t2\n03\tsky\t1",
        "Weight;image;tag\n2,0;01;sea\n1;03;sky",
        "image,tag\n01,sea\n03,sky\n01,sea",
        ",image,tag,w\n0,01,sea,2\n1,03,sky,1",
        "Id,Source,Target,Type,Weight\n0,01,sea,Directed,2\n1,03,sky,Directed,1",
        "tag,image,weight,remark\nsea,01,2,fine\nsky,03,1,",
    ],
)
def test_links_as_people_save_them(read, content):
    pair, matrix, _ = read(content)
    assert (matrix if pair == (0, 1) else matrix.T).toarray().tolist() == [[0, 2], [0, 0], [1, 0]]


def test_headings_tell_views_with_the_same_ids_apart(read):
    assert read("film_id,user_id\n1,2", NUMBERED).pair == (1, 0)
    assert read("a,b\n1,2", NUMBERED).pair == (0, 1)
    three = NUMBERED | {"actors": view("actors", ["1", "2"])}
    assert read("a,b\n1,2", three, pair=(2, 1)).pair == (2, 1)
    with pytest.raises(ValueError, match="--link_views"):
        read("a,b\n1,2", three)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("image,tag\n01,sea\n02,sea\n3,sky", r"row 4, column 1 \('image'\): '3' is not in images"),
        ("1,sea\n02,sea\n03,sky", "row 1, column 1: '1' is not in images"),
        ("image,tag,w\n01,sea,-1", "row 2, column 3 .* negative"),
        ("image,tag,w\n01,sea,1\n02,sea,", "row 3, column 3 .* empty"),
        ("id,image,tag\n01,01,sea", "could have ids in each"),
        ("image_id,tag_id,user_id\n01,sea,77", "could have ids in each"),
        ("image\n01\n02", "two ids"),
    ],
)
def test_a_bad_link_is_refused_with_its_place(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_dropped_links_are_reported(read):
    _, matrix, notes = read("image,tag\n01,sea\n02,sea\n03,fog", drop=True)
    assert matrix.nnz == 2 and "Dropped 1 link" in notes[-1] and "'fog'" in notes[-1]
