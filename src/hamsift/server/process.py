"""Settings of the whole process that a long-lived server needs."""

from __future__ import annotations

import asyncio
import ctypes
import logging
import platform
import resource
import sys

from hamsift import limits

M_MMAP_THRESHOLD, M_ARENA_MAX = -3, -8  # from malloc.h
TRIM_SECONDS = 2

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def prepare() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hamsift").setLevel(logging.INFO)
    # aiohttp logs a malformed request with a traceback that quotes it.
    logging.getLogger("aiohttp.server").disabled = True
    # While a thread refits, the event loop waits this long after each system call.
    sys.setswitchinterval(0.0005)
    _allow_open_files(4 * (limits.CONNECTIONS + limits.OPEN_USER_MODELS))
    if _glibc:
        # Else each thread that ever loaded the model keeps room for it in a heap of its own.
        _glibc.mallopt(M_MMAP_THRESHOLD, 1 << 20)
        _glibc.mallopt(M_ARENA_MAX, 1)


def _allow_open_files(wanted: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < wanted:
        soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


async def give_memory_back() -> None:
    """Return what refits and large mails have freed to the system, which glibc would not."""
    while _glibc:
        await asyncio.sleep(TRIM_SECONDS)
        _glibc.malloc_trim(0)
