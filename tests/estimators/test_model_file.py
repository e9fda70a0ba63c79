import errno
import os
import pathlib

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from bnn_jax import CCA, CDMCA, ModelFileError, load
from bnn_jax.estimators import model_file
from tests.cdmca import poster

X, Y = poster.related_views([41, 29], [5, 33])


@pytest.fixture
def saved(tmp_path):
    CCA().fit([X, X**2]).save(tmp_path / "model")
    return tmp_path / "model"


def test_a_loaded_model_answers_every_call_identically(tmp_path):
    frame = pd.DataFrame(X, columns=["α", 'b"', "<c>", "007", "e"])  # noqa: RUF001
    w = poster.random_links(41, 29)
    model = CDMCA(np.int64(3), np.array([0.1, 0.5]), 4).fit([frame, Y], w)
    model.save(tmp_path / "model")
    loaded = load(str(tmp_path / "model"))
    assert type(loaded) is CDMCA and loaded.locality == 4 and loaded.shrinkage == [0.1, 0.5]
    for call in (
        lambda m: m.transform([frame, Y]),
        lambda m: m.match(frame, Y),
        lambda m: m.predict(Y, 1, 0),
        lambda m: m.loadings(0),
        lambda m: (m.score([frame, Y], w), m.correlations_, m.shrinkage_),
    ):
        np.testing.assert_equal(call(loaded), call(model))


def test_a_file_of_format_version_1_still_opens():
    """The file is never regenerated: it stands for the models that users already have."""
    model = load(pathlib.Path(__file__).with_name("format_1.safetensors"))
    rows, tags = np.array([[1.0, 2.0], [-1.0, 0.5]]), np.eye(3)
    np.testing.assert_allclose(
        model.transform(rows, view=0), [[1.51637, -0.83634], [-0.70746, -1.09638]], atol=1e-5
    )
    np.testing.assert_allclose(model.predict(rows)[0], [0.58793, 0.20784, 0.20423], atol=1e-5)
    np.testing.assert_allclose(
        model.match(rows, tags)[1][0], [0.49557, -0.35268, -0.55871], atol=1e-5
    )
    assert model.loadings(0).columns == ["height", "width"]


def test_every_truncation_and_altered_byte_is_refused(saved):
    content = saved.read_bytes()
    for place in range(0, len(content), 23):
        saved.write_bytes(content[:place])
        with pytest.raises(ModelFileError, match="truncated"):
            load(saved)
        saved.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(ModelFileError):
            load(saved)


def test_foreign_files_are_refused(tmp_path):
    safetensors.numpy.save_file({"weight": np.ones(3)}, tmp_path / "other")
    with pytest.raises(ModelFileError, match="not a bnn_jax model"):
        load(tmp_path / "other")
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent")


def test_newer_files_are_refused(saved, monkeypatch):
    content = model_file.read_model_file(saved)
    model_file.write_model_file(saved, content._replace(kind="Future"))
    with pytest.raises(ModelFileError, match="'Future' model, from a newer"):
        load(saved)
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 2)
        model_file.write_model_file(saved, content)
    with pytest.raises(ModelFileError, match=r"version 2.*Upgrade"):
        load(saved)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(saved, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        CCA(1).fit([X, X**3]).save(saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


def test_strided_scalar_and_empty_arrays_survive(tmp_path):
    arrays = {"strided": X.T[::2], "scalar": np.float32(3), "empty": np.zeros(0, np.uint64)}
    model_file.write_model_file(tmp_path / "m", model_file.ModelFile("CCA", {}, arrays))
    np.testing.assert_equal(model_file.read_model_file(tmp_path / "m").arrays, arrays)
