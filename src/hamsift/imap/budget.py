"""Choose what to download, so that a provider does not suspend the account. No I/O."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import NamedTuple

MEGABYTE = 1_000_000
# Gmail suspends an account that downloads over 2,500 MB in a day, with all of its apps together.
DAILY_MEGABYTES = 1000
# Older mail may use so much of a day's limit, which leaves the rest for new mail.
OLDER_MAIL_SHARE = 1 / 2
# A dry run keeps no record of its downloads, and may be repeated.
DRY_RUN_SHARE = 1 / 8


class Download(NamedTuple):
    folder: str
    uid: int
    size: int
    received: float


def affordable(allowance: float, *queues: Iterable[Download]) -> list[Download]:
    """Take from each queue in turn. The last message may overdraw, or a large one would block."""
    chosen = []
    for download in filter(None, chain.from_iterable(zip_longest(*queues))):
        if allowance <= 0:
            break
        chosen.append(download)
        allowance -= download.size
    return chosen
