"""Keep objects whole across `os.fork`.

A child gets a copy of every lock and connection, but none of the other threads and none of its
parent's file locks. So a fork waits until no other thread is inside one of these objects, and each
lets go of what the two processes cannot share.
"""

from __future__ import annotations

import os
from _thread import RLock  # `threading` and `weakref` would add 2% to `hamsift filter`
from _weakrefset import WeakSet

FIRST_PATIENCE_SECONDS = 0.02
PATIENCE_GROWTH = 1.5

_living: WeakSet[ForkSafe] = WeakSet()
_living_lock = RLock()
_paused: list[ForkSafe] = []


class ForkSafe:
    """No fork happens while another thread holds `lock`."""

    def __init__(self) -> None:
        self.lock = RLock()
        with _living_lock:
            _living.add(self)

    def before_fork(self) -> None:
        pass

    def after_fork_in_child(self) -> None:
        pass


def _pause() -> None:
    """Take every lock. They are kept meanwhile, or busy threads would never leave all of them free.

    A thread that holds one may be waiting for another that is held here. So after a while all are
    let go, and that one is taken first.
    """
    order: list[ForkSafe] = []
    awaited, patience = _living_lock, FIRST_PATIENCE_SECONDS
    while True:
        with awaited:
            _living_lock.acquire()
            order += set(_living).difference(order)
            for item in order:
                if not item.lock.acquire(timeout=patience):
                    break
                _paused.append(item)
            else:
                break
            _resume()
        order.insert(0, order.pop(order.index(item)))
        awaited, patience = item.lock, patience * PATIENCE_GROWTH
    for item in order:
        item.before_fork()


def _resume() -> None:
    while _paused:
        _paused.pop().lock.release()
    _living_lock.release()


def _resume_in_child() -> None:
    for item in _paused:
        item.after_fork_in_child()
    _resume()


os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume_in_child)
