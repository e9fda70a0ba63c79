"""Ctrl-C at a moment of our choosing."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

# Ctrl-C, a scheduler's warning, and a lost terminal.
_SIGNALS = [
    signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextlib.contextmanager
def on_interrupt(handler: Callable[..., object]) -> Iterator[None]:
    """Handles each request to stop, except those that are ignored, as under nohup."""
    # Only the main thread gets signals, and only it may set their handlers.
    signals = _SIGNALS if threading.current_thread() is threading.main_thread() else []
    heeded = [number for number in signals if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier or signal.SIG_DFL)


@contextlib.contextmanager
def deferred_interrupts() -> Iterator[threading.Event]:
    """A request to stop sets the event, and raises KeyboardInterrupt only when the block ends.

    A second Ctrl-C raises at once.
    """
    requested = threading.Event()

    def note(number: int, _frame: object) -> None:
        if requested.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        requested.set()

    with on_interrupt(note):
        yield requested
    if requested.is_set():
        raise KeyboardInterrupt
