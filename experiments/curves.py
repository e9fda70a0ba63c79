"""A run's learning curves: live in TensorBoard, and at the end as JSON and a figure."""

import shutil
import time
from pathlib import Path

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.record_writer import RecordWriter
from tensorboardX.summary import scalar

from bnn_jax.bridge.record import Record
from bnn_jax.reporting.training_plots import learning_curves
from experiments.harness.workdir import write_json

_STEPS_PER_POINT = 20


class Curves:
    """Follows one run's record. After a restart, TensorBoard's copy is written anew from it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._events: RecordWriter | None = None
        self._points = self._epochs = 0

    def update(self, record: Record) -> None:
        if self._events is None:
            log_dir = self._folder / "tensorboard"
            shutil.rmtree(log_dir, ignore_errors=True)
            log_dir.mkdir()
            # Not `SummaryWriter`: it writes from a thread, where a full disk is a hang.
            self._events = RecordWriter(str(log_dir / f"events.out.tfevents.{int(time.time())}"))
            self._events.write(Event(file_version="brain.Event:2").SerializeToString())
        points = [
            ("train/loss", record.losses[stop - _STEPS_PER_POINT : stop].mean(), stop)
            for stop in range(_STEPS_PER_POINT, record.step + 1, _STEPS_PER_POINT)[self._points :]
        ] + [
            (f"validation/{name}", value, figures["step"])
            for figures in record.validation[self._epochs :]
            for name, value in figures.items()
            if name != "step"
        ]
        for tag, value, step in points:
            event = Event(wall_time=time.time(), step=step, summary=scalar(tag, value))
            self._events.write(event.SerializeToString())
        self._events.flush()
        self._points, self._epochs = record.step // _STEPS_PER_POINT, len(record.validation)

    def finish(self, record: Record) -> None:
        self.update(record)
        assert self._events is not None
        self._events.close()
        curves = {"loss": record.losses.tolist(), "validation": record.validation}
        write_json(self._folder / "curves.json", curves)
        if record.validation:
            figure = learning_curves(record.losses, record.validation)
            figure.savefig(self._folder / "learning_curves.png", dpi=110)
