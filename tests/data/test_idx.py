import gzip
import struct

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bnn_jax.data.idx import FILE_NAMES, load_idx_folder, read_idx
from bnn_jax.data.image_sources import load_images
from bnn_jax.data.images import halves

TRAIN_IMAGES, TRAIN_LABELS, TEST_IMAGES, TEST_LABELS = FILE_NAMES


@pytest.mark.parametrize(
    ("rename", "pack"),
    [
        (lambda name: name, bytes),
        (lambda name: name + ".gz", gzip.compress),
        (lambda name: name + ".gz", bytes),
        (lambda name: name.replace("-idx", ".idx").upper(), gzip.compress),
        (lambda name: "emnist-digits-" + name.replace("t10k", "test"), bytes),
    ],
)
def test_folders_as_people_have_them(idx_files, tmp_path, rename, pack):
    for name, content in idx_files.contents.items():
        (tmp_path / rename(name)).write_bytes(pack(content))
    train, test = load_images("auto", tmp_path)
    np.testing.assert_allclose(
        train.pixels[..., 0], idx_files.arrays[TRAIN_IMAGES] / 255, rtol=1e-6
    )
    np.testing.assert_array_equal(test.labels, idx_files.arrays[TEST_LABELS])


def header(*shape):
    return bytes([0, 0, 8, len(shape)]) + struct.pack(f">{len(shape)}I", *shape)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        (TRAIN_IMAGES, lambda content: content[:-1], "truncated"),
        (TRAIN_IMAGES, lambda content: content + b"\0", "holds more"),
        (TRAIN_IMAGES, lambda content: gzip.compress(content)[:-9], "truncated or damaged"),
        (TRAIN_IMAGES, lambda content: gzip.compress(content)[:-8] + bytes(8), "damaged"),
        (TRAIN_IMAGES, lambda _: header(2**31, 2**31, 2**31), "past the limit"),
        (TEST_IMAGES, lambda _: b"<!DOCTYPE html><title>404</title>", "not an IDX file of images"),
        (TEST_IMAGES, lambda _: b"", "not an IDX file"),
        (TEST_IMAGES, lambda _: header(0, 7, 9), "0 images"),
        (TEST_IMAGES, lambda _: header(23, 5, 5) + bytes(23 * 25), "not from one data set"),
        (TEST_LABELS, lambda _: header(5) + bytes(5), "5 labels"),
        (TRAIN_LABELS, lambda _: header(1, 1, 1) + b"\0", "not an IDX file of labels"),
    ],
)
def test_a_bad_file_is_named(idx_files, tmp_path, name, damage, message):
    idx_files.write(tmp_path)
    (tmp_path / name).write_bytes(damage(idx_files.contents[name]))
    with pytest.raises(ValueError, match=message) as error:
        load_idx_folder(tmp_path)
    assert name in str(error.value)


@given(st.booleans(), st.integers(0, 80), st.integers(0, 3), st.binary(max_size=4))
@example(False, 30, 1, b"a")
@example(True, 4, 1, b"a")
def test_any_damage_is_refused_by_name_or_is_another_whole_file(
    tmp_path_factory, packed, start, length, patch
):
    whole = header(20, 1, 2) + bytes(range(40))
    content = bytearray(gzip.compress(whole, mtime=0) if packed else whole)
    content[start : start + length] = patch
    (path := tmp_path_factory.getbasetemp() / "damaged-idx").write_bytes(content)
    try:
        pixels = read_idx(path, 3)
    except ValueError as error:
        assert path.name in str(error)
    else:
        assert header(*pixels.shape) + pixels.tobytes() == (whole if packed else content)


def test_missing_and_ambiguous_files_are_named(idx_files, tmp_path):
    idx_files.write(tmp_path)
    (tmp_path / f"fashion-{TEST_LABELS}").write_bytes(b"")
    with pytest.raises(ValueError, match="several data sets"):
        load_idx_folder(tmp_path)
    (tmp_path / TRAIN_LABELS).unlink()
    with pytest.raises(ValueError, match=f"lacks {TRAIN_LABELS}"):
        load_idx_folder(tmp_path)
    with pytest.raises(ValueError, match="not a folder"):
        load_idx_folder(tmp_path / "nowhere")
    with pytest.raises(ValueError, match="would ignore"):
        load_images("digits", tmp_path)


def test_halves_of_an_odd_width_share_no_pixel():
    left, right = halves(np.arange(5).reshape(1, 1, 5, 1))
    assert (left.ravel().tolist(), right.ravel().tolist()) == ([0, 1], [3, 4])


def test_real_mnist(data_dir):
    train, test = load_idx_folder(data_dir / "mnist")
    assert (train.pixels.shape, test.pixels.shape) == ((60_000, 28, 28, 1), (10_000, 28, 28, 1))
    assert train.labels[:5].tolist() == [5, 0, 4, 1, 9]
    assert train.pixels.mean() == pytest.approx(0.1307, abs=1e-4)
