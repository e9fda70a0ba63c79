"""Cora: papers as bags of words, linked by citations (McCallum et al., 2000; LINQS release)."""

import pathlib
from typing import NamedTuple

import numpy as np
import scipy.sparse

from bnn_jax.data.cells import read_cells


class Cora(NamedTuple):
    words: scipy.sparse.csr_array  # (papers, words), 0 or 1
    citations: scipy.sparse.csr_array  # (papers, papers), symmetric, 0 or 1
    topics: np.ndarray  # (papers,)


def load_cora(folder: pathlib.Path) -> Cora:
    """From the folder that holds `cora.content` and `cora.cites`."""
    content, cites = (read_cells(folder / name, object) for name in ("cora.content", "cora.cites"))
    row = {paper: number for number, paper in enumerate(content[:, 0])}
    present, topics = content[:, 1:-1] == "1", content[:, -1].astype(str)
    are_flags = present.size and (present | (content[:, 1:-1] == "0")).all()
    if not are_flags or len(row) < len(content) or np.isin(topics, ["0", "1"]).any():
        raise ValueError(
            f"{folder / 'cora.content'} is not one line for each paper, with its id, a 0 or 1 for "
            "each word, and its topic. Copy it anew."
        )
    if cites.shape[1] != 2:
        raise ValueError(f"{folder / 'cora.cites'} is not two ids on each line. Copy it anew.")
    if unknown := set(cites.flat) - set(row):
        raise ValueError(f"cora.cites names paper {min(unknown)!r}, which cora.content lacks.")
    ends = np.vectorize(row.get)(cites).T
    cited = scipy.sparse.csr_array((np.ones(len(cites)), tuple(ends)), (len(content),) * 2)
    return Cora(scipy.sparse.csr_array(present, dtype=np.float32), (cited + cited.T).sign(), topics)
