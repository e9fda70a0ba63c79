"""experiments.mnist_cca on a tiny problem, as a real process."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
# After a failed write, tensorstore's own threads sometimes print a traceback with this frame.
_LATE_WRITE = "in call_soon_threadsafe"


class TinyExperiment:
    def __init__(self, folder, idx_files, *flags):
        idx_files.write(folder)
        self.flags = [f"--data_dir={folder}", "--n_components=4", "--save_embeddings", *flags]
        # Each process would compile the same programs again.
        self.environment = os.environ | {
            "JAX_COMPILATION_CACHE_DIR": str(folder / "compiled"),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            "JAX_PLATFORMS": "cpu",
        }

    def start(self, workdir, *flags, **environment):
        # Tests that run in the background would hand down an ignored Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return subprocess.Popen(
            [
                sys.executable,
                "-m",
                "experiments.mnist_cca",
                *self.flags,
                f"--workdir={workdir}",
                *flags,
            ],
            cwd=ROOT,
            env=self.environment | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, workdir, *flags, **environment):
        return finish(self.start(workdir, *flags, **environment))


def finish(process, status=0):
    try:
        output, _ = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == status, output
    assert output.count("Traceback") == output.count(_LATE_WRITE), output
    return output


def wait_for(process, folder, pattern):
    deadline = time.monotonic() + 120
    while not list(folder.glob(pattern)):
        assert process.poll() is None, process.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.001)


def results(workdir):
    """Each run's entry in the summary, with its curves and its embeddings."""
    runs = json.loads((workdir / "summary.json").read_text())["runs"]
    for run in runs:
        run["curves"] = json.loads((workdir / run["folder"] / "curves.json").read_text())
        run["embeddings"] = np.concatenate(
            list(np.load(workdir / run["folder"] / "embeddings.npz").values())
        )
    return runs
