"""Cap the connections, the bytes that they hold and the time that they wait.

A connection is at rest, or has a request under way, or is waiting for our work on it. Only the
last has no deadline.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import math
from collections import Counter
from collections.abc import Iterator
from ipaddress import IPv4Network, IPv6Network, ip_address
from time import monotonic
from typing import cast

from hamsift import limits
from hamsift.server import metrics

SWEEP_SECONDS = 0.25

Networks = list[IPv4Network | IPv6Network]

log = logging.getLogger("hamsift")


class Connections:
    """All that are open. Each protocol has its own count, so a flood at one spares the rest."""

    def __init__(self) -> None:
        self.open: set[Connection] = set()
        self.by_protocol: Counter[str] = Counter()
        self.held_bytes = 0
        self.stop_time = math.inf

    def add(self, connection: Connection) -> None:
        self.open.add(connection)
        self.by_protocol[connection.protocol] += 1

    def remove(self, connection: Connection) -> None:
        self.open.remove(connection)
        self.by_protocol[connection.protocol] -= 1

    def make_room(self) -> None:
        """Drop the largest unfinished requests, so that usual mail still gets through."""
        while self.held_bytes > limits.BUFFERED_BYTES:
            waiting = (c for c in self.open if c.held_bytes and not c.is_working)
            if not (largest := max(waiting, key=lambda c: c.held_bytes, default=None)):
                return
            largest.drop("memory")

    def stop(self) -> None:
        """Give requests under way some seconds to arrive in full, and others a moment to begin."""
        self.stop_time = monotonic()

    async def sweep(self) -> None:
        """Enforce deadlines, until `stop` has been called and the last connection has gone."""
        while self.open or self.stop_time == math.inf:
            await asyncio.sleep(SWEEP_SECONDS)
            now = monotonic()
            for connection in list(self.open):
                connection.expire(now)


class Connection(asyncio.Protocol):
    """Stands between a transport and its handler, which reports its progress here."""

    def __init__(
        self,
        connections: Connections,
        protocol: str,
        inner: asyncio.Protocol,
        allowed: Networks | None,
    ) -> None:
        self.protocol = protocol
        self.held_bytes = 0
        self.is_working = False
        self._connections = connections
        self._inner = inner
        self._allowed = allowed
        self._patience = limits.MILTER_IDLE_SECONDS if protocol == "milter" else limits.IDLE_SECONDS
        self._deadline = monotonic() + self._patience
        self._at_rest = True
        self._is_lost = False

    # What handlers report

    def hold(self, size: int) -> None:
        """The request under way now takes this many bytes."""
        size = 0 if self._is_lost and not self.is_working else size
        self._connections.held_bytes += size - self.held_bytes
        self.held_bytes = size
        self._connections.make_room()

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """The request is whole. Its bytes count until the work is done, even if the peer leaves."""
        if self._is_lost:
            raise ConnectionResetError
        self.is_working = True
        try:
            yield
        finally:
            self.is_working = False
            self._deadline = monotonic() + self._patience
            self.hold(self.held_bytes)

    def rest(self) -> None:
        """The request has its answer."""
        self.hold(0)
        self._at_rest = True
        self._deadline = monotonic() + self._patience

    def hand_over(self, inner: asyncio.Protocol, data: bytes) -> None:
        """Another handler takes the connection, starting with these bytes."""
        self._inner = inner
        inner.connection_made(self._transport)
        inner.data_received(data)

    # Enforcement

    def expire(self, now: float) -> None:
        if self.is_working:
            return
        stopped_for = now - self._connections.stop_time
        overdue = now > self._deadline or stopped_for > limits.STOP_SECONDS
        if self._at_rest and not self._transport.get_write_buffer_size():
            if overdue or stopped_for > SWEEP_SECONDS:
                self._transport.close()
        elif overdue:
            self.drop("stalled")

    def drop(self, reason: str) -> None:
        log.warning("%s dropped=%s peer=%s", self.protocol, reason, self._peer() or "-")
        metrics.DROPPED.labels(self.protocol, reason).inc()
        self._is_lost = True
        self._connections.held_bytes -= self.held_bytes
        self.held_bytes = 0
        self._transport.abort()

    def _peer(self) -> str:
        peer = self._transport.get_extra_info("peername")
        return peer[0] if isinstance(peer, tuple) else ""

    def _is_allowed(self) -> bool:
        if self._allowed is None:
            return True
        peer = self._peer()
        return bool(peer) and any(ip_address(peer) in network for network in self._allowed)

    # The transport's side

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if not self._is_allowed():
            self.drop("not-allowed")
        elif self._connections.by_protocol[self.protocol] >= limits.CONNECTIONS:
            self.drop("too-many")
        else:
            self._connections.add(self)
            self._inner.connection_made(transport)

    def data_received(self, data: bytes) -> None:
        # Bytes buy time, so a request cannot be kept open by a trickle.
        latest = monotonic() + self._patience
        earned = self._deadline + len(data) / limits.SLOWEST_BYTES_PER_SECOND
        self._deadline = latest if self._at_rest else min(latest, earned)
        self._at_rest = False
        self._inner.data_received(data)

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._inner.resume_writing()

    def connection_lost(self, error: Exception | None) -> None:
        self._is_lost = True
        if self in self._connections.open:
            self._connections.remove(self)
            self.hold(self.held_bytes)
            self._inner.connection_lost(error)
