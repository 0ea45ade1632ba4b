"""The `hamsift` command: find the subcommand, run it, and turn its failures into one line.

Each command is a module here with `add_arguments(parser)` and `run(args) -> int`. Its docstring
is its help: a one-line summary first and an example last. Only the command that runs is imported.
"""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Callable

from hamsift.cli.output import FAILED, INTERRUPTED, PIPE_CLOSED, warn
from hamsift.errors import HamsiftError

LARGE_BLOCK_BYTES = 4 * 1024 * 1024


def main(argv: list[str] | None = None) -> int:
    """Without `argv` the process is the command's own, and is spared some housekeeping."""
    if argv is not None:
        return _filter(argv) if argv[:1] == ["filter"] else _run(argv)
    # Imports make many objects and no garbage. Looking for some is a tenth of a short run.
    gc.disable()
    if sys.argv[1:2] == ["filter"]:
        os._exit(_filter(sys.argv[1:]))  # all is written and closed, and the mail is waiting
    # Once glibc has freed a block this large, it stops returning smaller ones to the system only to
    # fault them in again, which is a twentieth of the work on a mailbox.
    bytes(LARGE_BLOCK_BYTES)
    status = _run(sys.argv[1:], once_imported=_resume_collecting)
    gc.freeze()
    return status


def _resume_collecting() -> None:
    gc.freeze()
    gc.enable()


def _filter(arguments: list[str]) -> int:
    from hamsift.cli import filter

    return filter.main(arguments)


def _run(arguments: list[str], once_imported: Callable[[], None] = lambda: None) -> int:
    from hamsift.cli.parser import parse

    sys.stdout = sys.stdout or _nowhere(1)  # each is None if the caller closed it
    sys.stderr = sys.stderr or _nowhere(2)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parse(arguments)
        once_imported()
        status: int = args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return PIPE_CLOSED
    except HamsiftError as error:
        warn(str(error))
        return FAILED
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        _drop_output()
        return FAILED
    return status


def _nowhere(descriptor: int) -> io.TextIOWrapper:
    """Point a descriptor at nothing, so that no file which is opened later gets its output."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    return open(descriptor, "w", errors="backslashreplace", closefd=False)


def _drop_output() -> None:
    """Keep the interpreter from failing again as it flushes standard output on exit."""
    try:
        sys.stdout.flush()
    except OSError:
        _nowhere(sys.stdout.fileno())
