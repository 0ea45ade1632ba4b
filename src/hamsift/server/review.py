"""The routes behind the page's Review and Health views. Each needs the token.

With `?user=`, each is about that user alone.
"""

from __future__ import annotations

import asyncio
import heapq
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from aiohttp import web

from hamsift.errors import InputError
from hamsift.filter import Filter
from hamsift.senders.names import pattern_from
from hamsift.server.access import Access
from hamsift.server.askers import Asker
from hamsift.server.history import History
from hamsift.server.requests import asker_of, link_of
from hamsift.server.service import Service

PAGE_ENTRIES = 50
LISTED_ITEMS = 200  # the command line lists them all
LONGEST_NUMBER = 18  # digits, so that SQLite can hold it

Query = Mapping[str, str]
Answer = dict[str, Any]


class Review:
    def __init__(self, service: Service, access: Access) -> None:
        self.service = service
        self.access = access

    def routes(self) -> list[web.RouteDef]:
        return [
            self._route("GET", "history", self.entries),
            self._route("GET", "history/days", self.days),
            self._route("POST", "history/learn", self.learn_entry),
            self._route("POST", "history/forget", self.forget_entry),
            self._route("GET", "teachers", self.teachers),
            self._route("POST", "teachers/undo", self.undo),
            self._route("GET", "doubtful", self.doubtful),
            self._route("POST", "doubtful/forget", self.forget_lesson),
            self._route("GET", "senders", self.senders),
            self._route("POST", "senders/set", self.set_sender),
            self._route("GET", "users", self.users),
        ]

    def _route(
        self, method: str, path: str, answer: Callable[[Asker, Query], Awaitable[Answer]]
    ) -> web.RouteDef:
        async def handle(request: web.Request) -> web.Response:
            self.access.check_reviewing(request)
            with link_of(request).working():
                return web.json_response(await answer(asker_of(request), request.query))

        return web.route(method, f"/v1/{path}", handle)

    # The history

    @property
    def _history(self) -> History:
        return self.service.needed_recorder().history

    async def entries(self, asker: Asker, query: Query) -> Answer:
        only: dict[str, Any] = {name: query.get(name) for name in ("search", "verdict", "day")}
        only |= {name: _flag(query, name) for name in ("taught", "corrected") if name in query}
        only["before"] = _number(query, "before") if "before" in query else None
        found = self._history.entries(limit=PAGE_ENTRIES + 1, user=asker.user, **only)
        entries = await asyncio.to_thread(list, found)
        page = entries[:PAGE_ENTRIES]
        return {"entries": page, "next": page[-1]["number"] if entries[PAGE_ENTRIES:] else None}

    async def days(self, asker: Asker, query: Query) -> Answer:
        return {"days": await asyncio.to_thread(self._history.days, user=asker.user)}

    async def learn_entry(self, asker: Asker, query: Query) -> Answer:
        return await self._correct(asker, query, _choice(query, "label", "spam", "ham"))

    async def forget_entry(self, asker: Asker, query: Query) -> Answer:
        return await self._correct(asker, query, None)

    async def _correct(self, asker: Asker, query: Query, label: str | None) -> Answer:
        number = _number(query, "number")
        tally = await self.service.correct(asker, number, label)
        return tally | {"entry": await asyncio.to_thread(self._newest_entry, number=number)}

    def _newest_entry(self, **only: Any) -> Answer | None:
        history = self.service.history
        found = list(history.entries(limit=1, **only)) if history else []
        return found[0] if found else None

    # Lessons

    async def teachers(self, asker: Asker, query: Query) -> Answer:
        teachers = await self.service.ask_taught(asker, Filter.teachers) or []
        if name := self._only_teacher(asker):
            teachers = [it for it in teachers if (it["by"] or "").casefold() == name.casefold()]
        return {"items": teachers[:LISTED_ITEMS], "total": len(teachers)}

    async def undo(self, asker: Asker, query: Query) -> Answer:
        since = _number(query, "since") if "since" in query else None
        dry_run = "dry_run" in query and _flag(query, "dry_run")
        return await self.service.undo(asker, _text(query, "teacher"), since, dry_run=dry_run)

    async def doubtful(self, asker: Asker, query: Query) -> Answer:
        listed = partial(Filter.list_lessons, by=self._only_teacher(asker), doubtful=True)
        lessons = await self.service.ask_taught(asker, lambda it: list(listed(it))) or []
        worst = heapq.nsmallest(LISTED_ITEMS, lessons, key=lambda lesson: lesson["belief"])
        with_entries = (it | {"entry": self._newest_entry(id=it["id"])} for it in worst)
        return {"items": await asyncio.to_thread(list, with_entries), "total": len(lessons)}

    async def forget_lesson(self, asker: Asker, query: Query) -> Answer:
        return {"forgotten": await self.service.forget_ids(asker, [[_text(query, "id")]])}

    def _only_teacher(self, asker: Asker) -> str | None:
        """Where users have no models, a user's lessons are those that they taught the site's."""
        return asker.user if asker.user and self.service.models.users is None else None

    # Senders and users

    async def senders(self, asker: Asker, query: Query) -> Answer:
        senders = self.service.models.site.senders
        rules = await self.service.with_store(senders.list, asker.user or None)
        rules.sort(key=lambda rule: rule["time"], reverse=True)
        return {"items": rules[:LISTED_ITEMS], "total": len(rules)}

    async def set_sender(self, asker: Asker, query: Query) -> Answer:
        """Answers with the action that the pattern had, so that the change can be undone."""
        action = _choice(query, "action", "allow", "block", "remove")
        pattern, user = pattern_from(_text(query, "pattern")), asker.user or None
        senders = self.service.models.site.senders
        rules = await self.service.with_store(senders.list, user)
        same = (it for it in rules if it["pattern"] == pattern and (user or not it["user"]))
        # The page does not show what sent mail has taught, so it does not remove that either.
        change = partial(senders.change, keep_learned=True)
        await self.service.with_store(
            change, None if action == "remove" else action, [pattern], user
        )
        return {"before": next((rule["action"] for rule in same), None)}

    async def users(self, asker: Asker, query: Query) -> Answer:
        users = self.service.models.users
        return {"users": [] if users is None else await asyncio.to_thread(users.names)}


def _text(query: Query, name: str) -> str:
    if not query.get(name, "").strip():
        raise InputError(f"add ?{name}=")
    return query[name]


def _choice(query: Query, name: str, *choices: str) -> str:
    if query.get(name) not in choices:
        raise InputError(f"?{name}= must be {' or '.join(choices)}")
    return query[name]


def _flag(query: Query, name: str) -> bool:
    return _choice(query, name, "true", "false") == "true"


def _number(query: Query, name: str) -> int:
    text = query.get(name, "")
    if not text.isdecimal() or len(text) > LONGEST_NUMBER:
        raise InputError(f"?{name}= must be a whole number")
    return int(text)
