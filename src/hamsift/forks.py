"""Keep objects whole across `os.fork`.

A child gets a copy of every lock and connection, but none of the other threads and none of its
parent's file locks. So a fork waits until no other thread is inside one of these objects, and each
lets go of what the two processes cannot share.
"""

from __future__ import annotations

import os
from _thread import RLock  # `threading` and `weakref` would add a tenth to `hamsift filter`
from _weakrefset import WeakSet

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
    """Take every lock. To wait for one while holding others could deadlock."""
    held = []
    while True:
        _living_lock.acquire()
        busy = None
        for item in list(_living):
            if item in held:
                continue
            if not item.lock.acquire(blocking=False):
                busy = item
                break
            held.append(item)
        if busy is None:
            break
        _living_lock.release()
        for item in held:
            item.lock.release()
        busy.lock.acquire()
        held = [busy]
    _paused[:] = held
    for item in held:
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
