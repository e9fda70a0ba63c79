"""MNIST (LeCun, Cortes and Burges), downloaded once and then read from the cache."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from bnn_jax.data.idx import load_idx_folder
from bnn_jax.data.images import ImageSet

URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
SHA256 = {
    "train-images-idx3-ubyte.gz": (
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"
    ),
    "train-labels-idx1-ubyte.gz": (
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"
    ),
    "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
_TIMEOUT_SECONDS = 5


def load_mnist(data_dir: Path | None = None) -> ImageSet:
    """From any folder with the four IDX files; without one, it is downloaded."""
    return download_mnist() if data_dir is None else load_idx_folder(data_dir)


def download_mnist(url: str = URL, checksums: Mapping[str, str] = SHA256) -> ImageSet:
    """The cache is BNN_JAX_CACHE, or the user's cache folder."""
    import pooch  # slow to import

    folder = Path(os.environ.get("BNN_JAX_CACHE") or pooch.os_cache("bnn_jax")) / "mnist"
    with contextlib.suppress(ValueError):  # whole files, downloaded or put there by hand
        return load_idx_folder(folder)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    for name, checksum in checksums.items():
        try:
            pooch.retrieve(url + name, checksum, name, folder, downloader=downloader)
        except (OSError, ValueError) as error:
            cause = "wrong checksum" if "hash of downloaded" in str(error) else type(error).__name__
            raise ValueError(
                f"Could not download {url + name} ({cause}). Put {', '.join(checksums)} in "
                f"{folder}, or in any folder that you then give as --data_dir."
            ) from error
    return load_idx_folder(folder)
