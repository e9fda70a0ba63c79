import dataclasses
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

from bnn_jax.bridge import checkpoints
from bnn_jax.bridge.config import TrainConfig
from bnn_jax.bridge.record import Record
from bnn_jax.bridge.state import first_state

# When one read fails, orbax leaves the others to call back into its closed event loop.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
OWNER = {"key": [0, 0]}


@pytest.fixture(scope="module")
def record(towers, problem):
    """Every value differs from every other, so that a mix-up shows."""
    leaves, structure = jax.tree.flatten(
        first_state(jax.random.key(0), towers, TrainConfig(), problem.views)
    )
    counted = [
        (np.arange(x.size) + 1000 * i).reshape(x.shape).astype(x.dtype)
        for i, x in enumerate(leaves)
    ]
    return Record(
        structure.unflatten(counted), np.float32([0.3, 0.2]), ({"step": 2, "loss": 0.25},)
    )


def later(record, step):
    return dataclasses.replace(record, losses=np.resize(record.losses, step))


def test_a_checkpoint_of_format_1_opens_whole(record, assert_states_close):
    blank = jax.tree.map(np.zeros_like, record.state)
    restored = checkpoints.restore(Path(__file__).parent / "checkpoints_format_1", blank, OWNER)
    assert_states_close(restored.state, record.state, 0)
    assert (restored.losses.tolist(), restored.validation) == (
        record.losses.tolist(),
        record.validation,
    )


@pytest.mark.parametrize("damage", ["truncate", "flip", "remove"])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(
    record, tmp_path, damage, assert_states_close
):
    for step in (2, 3, 4):
        checkpoints.save(tmp_path, later(record, step), OWNER)
    assert checkpoints.saved_steps(tmp_path) == [3, 4]
    largest = max(
        (p for p in (tmp_path / "4").rglob("d/*") if p.is_file()), key=lambda p: p.stat().st_size
    )
    content = bytearray(largest.read_bytes())
    # Many bits, since the file also holds bytes that nothing reads, at places that vary.
    content[::8] = bytes(byte ^ 1 for byte in content[::8])
    if damage == "remove":
        largest.unlink()
    else:
        largest.write_bytes(content if damage == "flip" else content[:100])
    restored = checkpoints.restore(tmp_path, record.state, OWNER)
    assert restored.step == 3
    assert_states_close(restored.state, record.state, 0)
    shutil.rmtree(tmp_path / "3")
    with pytest.raises(ValueError, match=r"No checkpoint .* can be read"):
        checkpoints.restore(tmp_path, record.state, OWNER)


def test_a_newer_format_and_other_towers_are_refused(record, tmp_path, monkeypatch):
    checkpoints.save(tmp_path, record, OWNER)
    with pytest.raises(ValueError, match="other towers"):
        checkpoints.restore(tmp_path, jax.tree.map(lambda leaf: leaf[None], record.state), OWNER)
    monkeypatch.setattr(checkpoints, "FORMAT_VERSION", 0)
    with pytest.raises(ValueError, match="newer bnn_jax"):
        checkpoints.restore(tmp_path, record.state, OWNER)
