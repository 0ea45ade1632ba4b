"""Allow or block senders, for the whole site or for one user.

Mail from an allowed sender is ham, unless it looks forged, and mail from a blocked one is spam.
A domain includes its subdomains. A user's rule wins over the site's, and an address over a domain.
'remove' deletes a rule, and also forgets that the address was written to.

Example:
  hamsift senders allow accountant@example.org @example.net
  hamsift senders block @offers.example.com --user ann
  hamsift senders remove @example.net
  hamsift senders list
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from hamsift.cli import options, output
from hamsift.engine.senders import Senders

OUTCOMES = {"allow": "allowed", "block": "blocked", "remove": "removed"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=[*OUTCOMES, "list"], help="what to do")
    # The parser gathers "paths" from both sides of an option.
    parser.add_argument("paths", nargs="*", metavar="ADDRESS|@DOMAIN", help="one or more senders")
    parser.add_argument("--user", metavar="NAME", help="this user's rules (default: the site's)")
    options.add_model(parser, judges=False)
    options.add_json(parser)


def run(args: Namespace) -> int:
    if args.action == "list" and args.paths:
        args.parser.error("'list' takes no senders")
    if args.action != "list" and not args.paths:
        args.parser.error(f"give an address or a @domain to {args.action}")
    with options.open_filter(args) as filter:
        if args.action == "list":
            _list(filter.senders, args)
        else:
            kind = None if args.action == "remove" else args.action
            changed = filter.senders.change(kind, args.paths, args.user)
            counts = {OUTCOMES[args.action]: changed, "unchanged": len(args.paths) - changed}
            output.print_counts(counts, as_json=args.json)
    return 0


def _list(senders: Senders, args: Namespace) -> None:
    rules = senders.list(args.user)
    for rule in rules:
        if args.json:
            output.print_json(rule)
        else:
            print(rule["action"], rule["pattern"], rule["user"] or "(site)", sep="\t")
    if output.on_terminal() and not args.json:
        people, mails = senders.learned(args.user)
        print(
            f"Rules: {len(rules):,}\n"
            f"People trusted because they were written to: {people:,}\n"
            f"Sent mails whose replies are trusted: {mails:,}"
        )
