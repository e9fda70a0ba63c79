import pytest

from experiments.benchmarks import linear_scale, linear_sides

SMALL = "factors", {"rows": 100, "columns": (5, 3), "noise": 3}, 2


def quality(work):
    return work.quality(work.call())["held_out"]


def test_both_sides_do_the_same_work():
    pytest.importorskip("cca_zoo")
    assert quality(linear_sides.ours(*SMALL)) == pytest.approx(
        quality(linear_sides.zoo(*SMALL, "CCA"))
    )


def test_a_memory_map_holds_the_same_linked_clusters():
    array, mapped = (
        quality(linear_scale.linked_views(3000, storage, locality=None))
        for storage in ("array", "memmap")
    )
    assert array == pytest.approx(mapped) and array > 1
