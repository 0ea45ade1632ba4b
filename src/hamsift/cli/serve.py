"""Answer mail servers, programs and browsers from a model kept in memory.

An ADDRESS is HOST:PORT or a socket's path, and each protocol may be given more than once. With no
protocol, it serves HTTP on 127.0.0.1:8783. On loopback anyone may ask for a verdict, but teaching
needs a Unix socket or the access token, which is in the link that the server prints. Set
HAMSIFT_TOKEN to keep the same token across restarts.

Example:
  hamsift serve --milter 127.0.0.1:7830 --spamd /run/hamsift/spamd.sock --http 127.0.0.1:8783
"""

from __future__ import annotations

import ipaddress
import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from importlib.util import find_spec
from pathlib import Path

from hamsift import limits, settings
from hamsift.cli import options
from hamsift.errors import InputError, MissingExtraError

DEFAULT_HTTP = "127.0.0.1:8783"
PROTOCOLS = {
    "spamd": "speak SpamAssassin's protocol, for spamc and Exim",
    "milter": "add verdicts to mail, as a milter for Postfix",
    "http": "serve the API, the metrics and the web page",
}


def add_arguments(parser: ArgumentParser) -> None:
    for protocol, help in PROTOCOLS.items():
        parser.add_argument(f"--{protocol}", metavar="ADDRESS", action="append", help=help)
    parser.add_argument(
        "--users", metavar="FOLDER", type=Path, help="keep a model for each user in this folder"
    )
    parser.add_argument(
        "--history",
        metavar="FILE",
        type=Path,
        help="keep each verdict in this file for 30 days, for 'hamsift history' and the web page",
    )
    parser.add_argument(
        "--autolearn",
        metavar="AGE",
        type=options.age,
        help="learn each verdict once users have had this long to correct it, such as 3d",
    )
    parser.add_argument(
        "--shadow",
        action="store_true",
        help="try hamsift beside another filter: add X-Hamsift-Status, and change nothing else",
    )
    parser.add_argument(
        "--allow",
        metavar="NETWORK",
        type=_networks,
        action="extend",
        help="the other machines that may connect to spamd and the milter, like 192.0.2.0/24",
    )
    parser.add_argument(
        "--allow-teaching",
        action="store_true",
        help="let whoever may ask for a verdict teach as well",
    )
    parser.add_argument(
        "--require-token",
        action="store_true",
        help="require the access token for all HTTP, even on loopback; use it behind a proxy",
    )
    parser.add_argument(
        "--reject-above",
        metavar="PROBABILITY",
        type=_probability,
        help="have the milter refuse spam that is likelier than this, like 0.999",
    )
    parser.add_argument(
        "--trust-envelope-sender",
        action="store_true",
        help="learn whom a user writes to for their address too, not only for their login name; "
        "only if the mail server checks that the two belong together",
    )
    options.add_model(parser)


def run(args: Namespace) -> int:
    if args.reject_above is not None and not args.milter:
        args.parser.error("--reject-above needs --milter")
    if args.autolearn is not None and not args.history:
        args.parser.error("--autolearn needs --history, where verdicts wait to be corrected")
    if (args.autolearn or 0) >= limits.HISTORY_DAYS * options.DAY:
        args.parser.error(
            f"--autolearn needs an age under the history's {limits.HISTORY_DAYS} days"
        )
    if not all(map(find_spec, ("aiohttp", "prometheus_client", "uvloop"))):
        raise MissingExtraError("server")
    from hamsift.server.daemon import Options, serve

    addresses = [
        (protocol, address) for protocol in PROTOCOLS for address in getattr(args, protocol) or ()
    ]
    serve(
        Options(
            addresses=addresses or [("http", DEFAULT_HTTP)],
            model=args.model,
            false_positive_rate=args.false_positive_rate,
            users=args.users and args.users.expanduser(),
            allow=args.allow or [],
            allow_teaching=args.allow_teaching,
            token=_token(),
            require_token=args.require_token,
            reject_above=args.reject_above,
            trust_envelope_sender=args.trust_envelope_sender,
            autolearn=args.autolearn,
            shadow=args.shadow,
            history=args.history and args.history.expanduser(),
        )
    )
    return 0


def _token() -> str | None:
    token = os.environ.get("HAMSIFT_TOKEN", "").strip()
    if token and not re.fullmatch(r"[\w.~+/=-]{16,}", token, re.ASCII):
        raise InputError(
            "HAMSIFT_TOKEN needs 16 or more letters, digits or marks from .~+/=-_, "
            "as 'openssl rand -hex 16' makes"
        )
    return token or None


def _networks(text: str) -> list[ipaddress.IPv4Network | ipaddress.IPv6Network]:
    try:
        return [ipaddress.ip_network(part.strip()) for part in text.split(",")]
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _probability(text: str) -> float:
    if not 0.5 <= (probability := settings.share(text)) < 1:
        raise ArgumentTypeError(f"{text!r} is not a probability from 0.5 to below 1, like 0.999")
    return probability
