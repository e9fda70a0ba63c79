"""Corel5k: images as bags of visual words, with tags (Duygulu et al., 2002; Mulan's ARFF files)."""

import pathlib
from typing import NamedTuple
from xml.etree import ElementTree

import arff
import numpy as np
import scipy.sparse


class TaggedImages(NamedTuple):
    images: scipy.sparse.csr_array  # (images, visual words), 0 or 1
    tags: scipy.sparse.csr_array  # (images, tags), 0 or 1


def load_corel5k(folder: pathlib.Path, split: str) -> TaggedImages:
    """`split` is "train" or "test". The folder holds `Corel5k.xml` and the sparse ARFF files."""
    tag_names = [
        label.attrib["name"] for label in ElementTree.parse(folder / "Corel5k.xml").getroot()
    ]
    text = (folder / f"Corel5k-{split}-sparse.arff").read_text(encoding="utf-8-sig")
    parsed = arff.loads(text, encode_nominal=True, return_type=arff.COO)
    values, rows, columns = parsed["data"]
    is_tag = np.isin([name for name, _ in parsed["attributes"]], tag_names)
    table = scipy.sparse.csr_array((values, (rows, columns)), (max(rows) + 1, len(is_tag)), "f4")
    return TaggedImages(table[:, ~is_tag], table[:, is_tag])
