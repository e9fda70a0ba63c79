"""How a command ends when it cannot go on."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator, Sequence


@contextlib.contextmanager
def short_errors(memory_cure: str, after_stop: str = "") -> Iterator[None]:
    """Turns what a user can cause into an exit with one message."""
    try:
        yield
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and "RESOURCE_EXHAUSTED" not in str(error):
            raise
        sys.exit(f"Error: out of memory. {memory_cure}")
    except KeyboardInterrupt:
        print(f"\nStopped. {after_stop}".rstrip(), file=sys.stderr)
        sys.exit(130)


@contextlib.contextmanager
def naming_views(names: Sequence[str]) -> Iterator[None]:
    """The library numbers the views, and the user knows them by name."""
    try:
        yield
    except ValueError as error:
        named = re.sub(r"(?<=[Vv]iew )\d+", lambda d: repr(names[int(d[0])]), str(error))
        raise ValueError(named) from error
