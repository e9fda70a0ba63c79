"""Runnable experiments: `python -m experiments.NAME --flagfile=...`."""

import signal
import sys

# While `python -m` is still importing, Ctrl-C ends the process at once: as an exception, some
# imports would swallow it. Nothing is written before the harness sets its own handler.
_is_main = sys.argv[:1] == ["-m"] and any(word.startswith("experiments.") for word in sys.orig_argv)
if _is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
