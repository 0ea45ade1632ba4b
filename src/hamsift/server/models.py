"""The site's model, and a bounded number of users' models, each a layer on the site's."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from urllib.parse import quote, unquote

from hamsift import limits
from hamsift.errors import InputError, ModelError
from hamsift.filter import Filter
from hamsift.senders.names import names_of

log = logging.getLogger("hamsift")

Layering = tuple[Path, Filter]  # a user's file, and the model that it lies on


def user_path(folder: Path, user: str) -> Path:
    """Percent-encoding leaves no separator, and the suffix rules out `..`."""
    name = quote(user.lower(), safe="@+", errors="surrogatepass") + ".db"
    if len(name) > limits.USER_FILE_NAME_BYTES:
        raise InputError("the user's name is too long")
    return folder / name


class UserModels:
    """Opens each on first use, and closes the least recently used when too many are open."""

    def __init__(self, folder: Path, open_filter: Callable[[Path, Filter], Filter]) -> None:
        self.folder = folder
        self._open_filter = open_filter
        self._open: dict[Layering, asyncio.Future[Filter]] = {}  # the latest used comes last
        self._borrowers: Counter[Layering] = Counter()
        self._returned = asyncio.Event()

    def __len__(self) -> int:
        return len(self._open)

    def names(self) -> list[str]:
        """The users who have a model. This waits for the disk."""
        return sorted(unquote(path.stem) for path in self.folder.glob("*.db"))

    def name_for(self, user: str) -> str | None:
        """Of the model that judges this recipient's mail, if there is one."""
        return next(filter(self.exists, names_of(user)), None)

    def exists(self, user: str) -> bool:
        try:
            return user_path(self.folder, user).exists()
        except InputError:
            return False
        except OSError as error:
            raise ModelError(f"cannot read the folder {self.folder}: {error.strerror}") from None

    @contextlib.asynccontextmanager
    async def borrow(self, user: str, base: Filter) -> AsyncIterator[Filter]:
        """The user's model, made if need be. It stays open until the block ends."""
        key = user_path(self.folder, user), base
        while key not in self._open and len(self._open) >= limits.OPEN_USER_MODELS:
            await self._close_one()
        opening = self._open.pop(key, None) or asyncio.create_task(self._load(key))
        self._open[key] = opening
        self._borrowers[key] += 1
        try:
            yield await opening
        finally:
            self._borrowers -= Counter([key])
            self._returned.set()

    async def _load(self, key: Layering) -> Filter:
        try:
            return await asyncio.to_thread(self._open_filter, *key)
        except Exception:
            del self._open[key]
            raise

    async def _close_one(self) -> None:
        if unused := next((key for key in self._open if key not in self._borrowers), None):
            await asyncio.to_thread(self._open.pop(unused).result().close)
        else:
            self._returned.clear()
            await self._returned.wait()

    async def close(self) -> None:
        while self._open:
            await self._close_one()


class Models:
    """Chooses the model for a request. Without a users' folder, it is always the site's."""

    def __init__(self, site: Filter, advisory: Filter, users: UserModels | None) -> None:
        self.site = site
        # The same model for HTTP, which routes no mail and so may lean on the starter.
        self.advisory = advisory
        self.users = users

    def shared(self, protocol: str) -> Filter:
        return self.advisory if protocol == "http" else self.site

    def to_teach(self, protocol: str, user: str) -> AbstractAsyncContextManager[Filter]:
        if user and self.users is not None:
            return self.users.borrow(user, self.shared(protocol))
        return contextlib.nullcontext(self.shared(protocol))

    def is_unmade(self, user: str) -> bool:
        """Whether lessons would go to a user's model that does not exist yet."""
        return bool(user) and self.users is not None and not self.users.exists(user)

    def to_ask(self, protocol: str, user: str) -> AbstractAsyncContextManager[Filter]:
        if user and self.users is not None:
            return _own_or_base(self.users, user, self.shared(protocol))
        return contextlib.nullcontext(self.shared(protocol))

    def own_label(self, user: str, identity: bytes) -> str | None:
        """How a user has taught a message to their own model. This waits for the disk."""
        try:
            if self.users is None or not (name := self.users.name_for(user)):
                return None
            with Filter(user_path(self.users.folder, name), base=self.site) as own:
                return next((it["label"] for it in own.list_lessons(ids=[identity.hex()])), None)
        except ModelError as error:
            log.warning("%s", error)
            return None


@contextlib.asynccontextmanager
async def _own_or_base(users: UserModels, user: str, base: Filter) -> AsyncIterator[Filter]:
    async with contextlib.AsyncExitStack() as borrowed:
        model = base
        try:
            if name := users.name_for(user):
                model = await borrowed.enter_async_context(users.borrow(name, base))
        except ModelError as error:
            log.warning("%s; the site's model answers instead", error)
        yield model
