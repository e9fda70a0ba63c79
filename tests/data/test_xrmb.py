import numpy as np
import pytest
import scipy.io
import scipy.sparse

from bnn_jax.data import xrmb


def frames(first, count):
    """Both views, with each frame's number in all of its columns."""
    return [np.tile(np.arange(first, first + count)[:, None], n) * 1.0 for n in xrmb.COLUMNS]


def write_wang(folder):
    parts = {"X": frames(0, 90), "XV": frames(1000, 30), "XTe": frames(2000, 40)}
    for d in (1, 2):
        variables = {f"{name}{d}": views[d - 1] for name, views in parts.items()}
        scipy.io.savemat(folder / f"XRMBf2KALDI_window7_single{d}.mat", variables)


def numbers(part):
    acoustic, articulatory = part
    assert (acoustic.shape[1], articulatory.shape[1]) == (273, 112)
    np.testing.assert_array_equal(acoustic[:, 0], articulatory[:, 0])
    return set(acoustic[:, 0])


def test_the_files_own_split_is_kept_and_cut_to_the_papers_size(tmp_path, monkeypatch):
    monkeypatch.setattr(xrmb, "TRAIN_FRAMES", 60)
    write_wang(tmp_path)
    train, validation, test = map(numbers, xrmb.load_xrmb(tmp_path))
    assert len(train) == 60 and 60 < max(train) < 90
    assert (validation, test) == (set(range(1000, 1030)), set(range(2000, 2040)))


def test_speakers_are_pooled_and_split_in_the_papers_proportions(tmp_path):
    for name, first, count in [("JW11.mat", 0, 273), ("JW13.MAT", 273, 477)]:
        mfcc, x = frames(first, count)
        scipy.io.savemat(tmp_path / name, {"MFCC": mfcc.T, "X": x.T}, appendmat=False)
    parts = [numbers(part) for part in xrmb.load_xrmb(tmp_path)]
    assert [len(part) for part in parts] == [600, 50, 100]
    assert set.union(*parts) == set(range(750))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"other": 1}, "No XRMB files .* see https"),
        ({"MFCC": np.ones((273, 30))}, "no variable X"),
        ({"MFCC": np.ones((273, 30)), "X": np.ones((112, 29))}, "30 and 29 frames"),
        ({"MFCC": np.ones((39, 30)), "X": np.ones((112, 30))}, "a frame is 273 numbers"),
        ({"MFCC": np.ones((273, 30)), "X": np.full((112, 30), np.nan)}, "NaN .* frame 0"),
        ({"MFCC": np.full((273, 30), 1e300), "X": np.ones((112, 30))}, "MFCC .* infinite"),
        ({"X1": np.ones((30, 273))}, "one with X2"),
    ],
)
def test_faults_are_named(tmp_path, variables, message):
    scipy.io.savemat(tmp_path / "a.mat", variables)
    with pytest.raises(ValueError, match=message):
        xrmb.load_xrmb(tmp_path)


def test_a_sparse_variable_is_read(tmp_path):
    mfcc, x = frames(0, 75)
    scipy.io.savemat(tmp_path / "a.mat", {"MFCC": scipy.sparse.csc_array(mfcc.T), "X": x.T})
    assert set.union(*map(numbers, xrmb.load_xrmb(tmp_path))) == set(range(75))


def test_a_truncated_file_is_named(tmp_path):
    write_wang(tmp_path)
    path = tmp_path / "XRMBf2KALDI_window7_single2.mat"
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(ValueError, match=r"single2.mat cannot be read"):
        xrmb.load_xrmb(tmp_path)
