"""Cora: papers as bags of words, linked by citations (McCallum et al., 2000; LINQS release)."""

import pathlib
from typing import NamedTuple

import numpy as np
import scipy.sparse


class Cora(NamedTuple):
    words: scipy.sparse.csr_array  # (papers, words), 0 or 1
    citations: scipy.sparse.csr_array  # (papers, papers), symmetric, 0 or 1
    topics: np.ndarray  # (papers,)


def load_cora(folder: pathlib.Path) -> Cora:
    """From the folder that holds `cora.content` and `cora.cites`."""
    content = np.loadtxt(folder / "cora.content", dtype=object, ndmin=2)
    cites = np.loadtxt(folder / "cora.cites", dtype=object, ndmin=2)
    row = {paper: number for number, paper in enumerate(content[:, 0])}
    if unknown := set(cites.flat) - set(row):
        raise ValueError(f"cora.cites names paper {min(unknown)!r}, which cora.content lacks.")
    ends = np.vectorize(row.get)(cites).T
    cited = scipy.sparse.csr_array((np.ones(len(cites)), tuple(ends)), (len(content),) * 2)
    words = scipy.sparse.csr_array(content[:, 1:-1].astype(np.float32))
    return Cora(words, (cited + cited.T).sign(), content[:, -1].astype(str))
