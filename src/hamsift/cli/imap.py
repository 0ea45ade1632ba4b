"""Filter a mailbox over IMAP, and learn from how you sort it.

The first run learns spam from Junk and ham (good mail) from what you have read or filed, and
moves nothing. From then on, new spam goes to Junk. To correct it, move mail into or out of Junk.
The password comes from --password-command, else HAMSIFT_IMAP_PASSWORD, else a prompt.

Example:
  hamsift imap imaps://me@example.org@imap.example.org --password-command "pass show mail"
"""

from __future__ import annotations

import os
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from typing import TYPE_CHECKING

from hamsift import reasons
from hamsift.cli import options
from hamsift.cli.output import Progress, safe, warn
from hamsift.errors import MissingExtraError
from hamsift.imap.budget import DAILY_MEGABYTES

if TYPE_CHECKING:
    from hamsift.filter import Filter
    from hamsift.imap.mailbox import Mail
    from hamsift.verdict import Explanation

REASONS_SHOWN = 5
SUBJECT_CHARACTERS = 80


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("url", metavar="URL", help="imaps://USER@HOST[:PORT], or imap://... for STARTTLS")
    add("--once", action="store_true", help="catch up and exit, as from cron")
    add("--dry-run", action="store_true", help="print what would move and why; change nothing")
    add("--password-command", metavar="CMD", help="a shell command that prints the secret")
    add("--xoauth2", action="store_true", help="the secret is an OAuth 2 access token")
    add("--junk", metavar="FOLDER", help="where spam goes (default: the account's Junk folder)")
    add(
        "--download-limit",
        type=options.count,
        default=DAILY_MEGABYTES,
        metavar="MB",
        help="the most mail to download in a day (default: %(default)s)",
    )
    options.add_model(parser)


def run(args: Namespace) -> int:
    try:
        from hamsift.imap.daemon import Daemon
    except ModuleNotFoundError as error:
        raise MissingExtraError("imap") from error
    from hamsift.imap.account import Account, secret_source
    from hamsift.imap.connection import LoginRefusedError
    from hamsift.imap.database import open_database
    from hamsift.imap.state import State

    account = Account.parse(args.url)
    secret = secret_source(account, args.password_command)
    with (
        options.open_filter(args, starter=False, create=not args.dry_run) as stored,
        open_database(account, _path_of(stored) or stored.location, dry_run=args.dry_run) as state,
    ):
        model = _scratch_copy(stored, args) if args.dry_run else stored
        daemon = Daemon(
            account,
            secret,
            model,
            State(state),
            Printer(model, args.dry_run),
            junk_name=args.junk,
            daily_megabytes=args.download_limit,
            xoauth2=args.xoauth2,
            once=args.once,
            dry_run=args.dry_run,
        )
        try:
            daemon.run()
        except LoginRefusedError as error:
            if args.once:
                raise
            warn(str(error))
            return os.EX_NOPERM  # tells a service manager not to start it again
    return 0


def _path_of(model: Filter) -> str | None:
    if model.location == ":memory:" or "://" in model.location:
        return None
    return os.path.realpath(os.path.expanduser(model.location))


def _scratch_copy(stored: Filter, args: Namespace) -> Filter:
    """A dry run learns too, so that its verdicts are those of a real run."""
    from hamsift.filter import Filter

    copy = Filter(":memory:", false_positive_rate=args.false_positive_rate)
    path = _path_of(stored)
    if path is None or os.path.exists(path):
        with tempfile.TemporaryDirectory() as folder:
            export = os.path.join(folder, "model")
            stored.export(export)
            copy.import_(export)
    return copy


class Printer:
    """Prints a line for each change, and nothing otherwise, so that cron stays quiet."""

    def __init__(self, model: Filter, dry_run: bool) -> None:
        self._model = model
        self._dry_run = dry_run

    def progress(self, messages: int) -> Progress:
        return Progress("Reading mail", messages)

    def learned(self, lessons: Mapping[str, int], first_run: bool) -> None:
        verb = "would learn" if self._dry_run else "learned"
        line = f"{verb} {lessons['spam']:,} spam and {lessons['ham']:,} ham"
        if first_run:
            line += "; mail that was already there stays where it is"
            if missing := self._model.status()["missing"]:
                line += f"\nto filter well, {missing}: put spam in Junk, and file good mail"
            if self._dry_run:
                line += "\njudging the inbox's unread mail as if it had just arrived"
        print(line, flush=True)

    def postponed(self, messages: int) -> None:
        verb = "were not read in this dry run" if self._dry_run else "wait for a later day"
        print(f"{messages:,} more messages {verb}, to keep within --download-limit", flush=True)

    def set_aside(self, folder: str) -> None:
        line = f"ignoring {folder!r} from now on: it looks like a renamed Junk, Trash or Sent"
        print(safe(line), flush=True)

    def moved(self, subject: str, junk: str, explanation: Explanation) -> None:
        verb = "would move" if self._dry_run else "moved"
        strongest = reasons.strongest(explanation, 2 * REASONS_SHOWN)
        why = ", ".join([it.text for it in strongest if it.contribution > 0][:REASONS_SHOWN])
        line = f"{verb} to {junk}: {subject[:SUBJECT_CHARACTERS]!r}, {explanation.probability:.1%}"
        print(safe(f"{line} spam: {why}"), flush=True)

    def skipped(self, mail: Mail, reason: str) -> None:
        warn(f"left message {mail.uid} of {mail.folder} alone: {reason}")

    def reconnecting(self, problem: str, seconds: int) -> None:
        warn(f"{problem}; reconnecting in {seconds} s")
