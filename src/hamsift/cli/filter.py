"""Copy one mail from standard input to standard output, with its verdict in the headers.

It adds X-Spam-Status, and X-Spam-Flag to spam, and removes forged copies of both. If
anything goes wrong, the mail comes out whole and unmarked, with the reason on standard error.
The exit status is 0, or 75 ("try again later") if the mail cannot be read or written.

Example:
  hamsift filter --model /var/lib/hamsift/model.db < in.eml > out.eml
"""

from __future__ import annotations

import os
from types import SimpleNamespace

from hamsift import limits
from hamsift.cli import options, output
from hamsift.errors import HamsiftError, LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from collections.abc import Callable

COPY_BYTES = 1024 * 1024


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_user(parser)


def main(arguments: list[str]) -> int:
    """Run without the usual frame, so that not even a wrong option keeps the mail back."""
    if "--help" in arguments or "-h" in arguments or os.isatty(0):
        args = _parse(arguments)
        return _deliver(lambda: args)
    return _deliver(lambda: _parse(arguments))


def run(args: Namespace) -> int:
    return _deliver(lambda: args)


def _parse(arguments: list[str]) -> Namespace:
    """Plain `--option value` pairs need no argparse, which would take a third of the run."""
    given = dict(zip(arguments[1::2], arguments[2::2], strict=False))
    values = {name: given.get(option) for option, (name, _, _) in options.MODEL_OPTIONS.items()}
    values["user"] = given.get("--user")
    understood = [value for value in values.values() if value and not value.startswith("-")]
    if len(arguments) == 1 + 2 * len(understood):
        return SimpleNamespace(**values)  # type: ignore[return-value]
    from hamsift.cli.parser import parse

    return parse(arguments)


def _deliver(settings: Callable[[], Namespace]) -> int:
    try:
        with open(0, "rb", closefd=False) as source, open(1, "wb", closefd=False) as target:
            mail = source.read(limits.MESSAGE_BYTES + 1)
            target.write(_marked(mail, settings))
            while len(mail) > limits.MESSAGE_BYTES and (rest := source.read(COPY_BYTES)):
                target.write(rest)
    except KeyboardInterrupt:
        return output.INTERRUPTED
    except (OSError, MemoryError) as error:
        _complain("cannot pass the mail on", error)
        return os.EX_TEMPFAIL
    return 0


def _marked(mail: bytes, settings: Callable[[], Namespace]) -> bytes:
    try:
        from hamsift.message.tagging import splice

        return splice(mail, _headers(mail, settings))
    except Exception as error:
        _complain("passed the mail on unchanged", error)
        return mail


def _headers(mail: bytes, settings: Callable[[], Namespace]) -> list[tuple[str, str]]:
    try:
        from hamsift.message.tagging import verdict_headers

        args = settings()
        if len(mail) > limits.MESSAGE_BYTES:
            raise LimitError(f"it is larger than {limits.MESSAGE_BYTES:,} bytes")
        wait = limits.FILTER_LOCK_WAIT_SECONDS
        with options.open_filter(args, starter=False, lock_wait=wait) as filter:
            verdict = filter.classify(mail, args.user)
        return verdict_headers(verdict.label, verdict.probability, verdict.score, verdict.rule)
    except SystemExit:
        pass  # argparse has said what is wrong
    except Exception as error:
        _complain("passed the mail on without a verdict", error)
    return []


def _complain(outcome: str, error: BaseException) -> None:
    expected = isinstance(error, HamsiftError | OSError)
    output.warn(f"{outcome}: {error if expected else repr(error)}")
