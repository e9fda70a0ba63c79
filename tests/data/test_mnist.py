"""The download, against a server on the loopback interface."""

import gzip
import hashlib
import http.server
import socket
import threading
import types

import pytest

from bnn_jax.data import mnist


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BNN_JAX_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "mnist"


@pytest.fixture
def server(idx_files):
    files = {f"{name}.gz": gzip.compress(content) for name, content in idx_files.contents.items()}
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path[1:])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(files[self.path[1:]])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{httpd.server_port}/"
        yield types.SimpleNamespace(url=url, files=files, checksums=checksums, requests=requests)
        httpd.shutdown()


def test_each_file_is_downloaded_once_and_again_only_if_damaged(server, cache):
    for _ in range(2):
        assert mnist.download_mnist(server.url, server.checksums).train.pixels.shape == (
            67,
            7,
            9,
            1,
        )
    assert server.requests == list(server.files)
    damaged = server.requests[0]
    (cache / damaged).write_bytes(b"damaged")
    mnist.download_mnist(server.url, server.checksums)
    assert server.requests[4:] == [damaged]


def test_a_wrong_download_is_not_cached(server, cache):
    server.files[next(iter(server.files))] += b"\0"
    with pytest.raises(ValueError, match="wrong checksum"):
        mnist.download_mnist(server.url, server.checksums)
    assert not list(cache.iterdir())


@pytest.mark.parametrize("hangs", [False, True])
def test_offline_it_says_where_to_put_the_files(cache, hangs, monkeypatch):
    monkeypatch.setattr(mnist, "_TIMEOUT_SECONDS", 0.1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if hangs:
            silent.listen()
        with pytest.raises(ValueError, match=r"t10k-labels-idx1-ubyte.gz in .*--data_dir") as error:
            mnist.download_mnist(f"http://127.0.0.1:{silent.getsockname()[1]}/")
    assert str(cache) in str(error.value)


def test_files_put_in_the_cache_by_hand_are_used(server, idx_files, cache):
    cache.mkdir()
    idx_files.write(cache)
    assert len(mnist.download_mnist(server.url, server.checksums).test.labels) == 23
    assert server.requests == []


def test_the_checksums_are_those_of_tensorflow_datasets():
    tfds = pytest.importorskip("tensorflow_datasets")
    published = tfds.core.tfds_path("url_checksums/mnist.txt").read_text()
    rows = [line.split("\t") for line in published.splitlines()]
    assert {row[0]: row[2] for row in rows} == {mnist.URL + k: v for k, v in mnist.SHA256.items()}
