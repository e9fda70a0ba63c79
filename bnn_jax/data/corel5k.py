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
    names_path, path = folder / "Corel5k.xml", folder / f"Corel5k-{split}-sparse.arff"
    try:
        tag_names = [label.get("name", "") for label in ElementTree.parse(names_path).getroot()]
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"{names_path} is not XML: {error}. Copy it anew.") from error
    try:
        parsed = arff.loads(path.read_text(encoding="utf-8-sig"), return_type=arff.LOD)
    except (arff.ArffException, LookupError, ValueError) as error:  # a bad header gives any of them
        cause = str(error).rstrip(".")
        raise ValueError(f"{path} is not a sparse ARFF file: {cause}. Copy it anew.") from error
    is_tag = np.isin([name for name, _ in parsed["attributes"]], tag_names)
    if not 0 < is_tag.sum() == len(tag_names):
        raise ValueError(f"{path} does not have the tags that {names_path} lists. Copy both anew.")
    present = np.zeros((len(parsed["data"]), len(is_tag)), bool)
    for image, cells in enumerate(parsed["data"]):
        if not set(cells.values()) <= {"0", "1"}:
            raise ValueError(
                f"Image {image} of {path} has a value other than 0 or 1. Copy it anew."
            )
        present[image, list(cells)] = [value == "1" for value in cells.values()]
    table = scipy.sparse.csr_array(present, dtype=np.float32)
    return TaggedImages(table[:, ~is_tag], table[:, is_tag])
