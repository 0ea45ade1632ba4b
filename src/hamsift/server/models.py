"""The site's model, and a bounded number of users' models from one folder."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from urllib.parse import quote

from hamsift import limits
from hamsift.errors import InputError, ModelError
from hamsift.filter import Filter

# Of spam and of ham. With fewer, the site's model is the better judge.
ENOUGH_LESSONS = 25

log = logging.getLogger("hamsift")


class UserModels:
    """Opens each on first use, and closes the least recently used when too many are open."""

    def __init__(self, folder: Path, open_filter: Callable[[Path], Filter]) -> None:
        self._folder = folder
        self._open_filter = open_filter
        self._open: dict[Path, asyncio.Future[Filter]] = {}  # the latest used comes last
        self._borrowers: Counter[Path] = Counter()
        self._returned = asyncio.Event()

    def __len__(self) -> int:
        return len(self._open)

    def path(self, user: str) -> Path:
        """Percent-encoding leaves no separator, and the suffix rules out `..`."""
        name = quote(user.lower(), safe="@+", errors="surrogatepass") + ".db"
        if len(name) > limits.USER_FILE_NAME_BYTES:
            raise InputError("the user's name is too long")
        return self._folder / name

    def exists(self, user: str) -> bool:
        try:
            return self.path(user).exists()
        except InputError:
            return False
        except OSError as error:
            raise ModelError(f"cannot read the folder {self._folder}: {error.strerror}") from None

    @contextlib.asynccontextmanager
    async def borrow(self, user: str) -> AsyncIterator[Filter]:
        """The user's model, made if need be. It stays open until the block ends."""
        path = self.path(user)
        while path not in self._open and len(self._open) >= limits.OPEN_USER_MODELS:
            await self._close_one()
        opening = self._open.pop(path, None) or asyncio.create_task(self._load(path))
        self._open[path] = opening
        self._borrowers[path] += 1
        try:
            yield await opening
        finally:
            self._borrowers -= Counter([path])
            self._returned.set()

    async def _load(self, path: Path) -> Filter:
        try:
            return await asyncio.to_thread(self._open_filter, path)
        except Exception:
            del self._open[path]
            raise

    async def _close_one(self) -> None:
        if unused := next((path for path in self._open if path not in self._borrowers), None):
            await asyncio.to_thread(self._open.pop(unused).result().close)
        else:
            self._returned.clear()
            await self._returned.wait()

    async def close(self) -> None:
        while self._open:
            await self._close_one()


class Models:
    """Chooses the model for a request. Without a users' folder, a user's name changes nothing."""

    def __init__(self, site: Filter, advisory: Filter, users: UserModels | None) -> None:
        self.site = site
        # The same model for HTTP, which routes no mail and so may lean on the starter.
        self.advisory = advisory
        self.users = users

    def shared(self, protocol: str) -> Filter:
        return self.advisory if protocol == "http" else self.site

    def to_teach(self, protocol: str, user: str) -> contextlib.AbstractAsyncContextManager[Filter]:
        if user and self.users is not None:
            return self.users.borrow(user)
        return contextlib.nullcontext(self.shared(protocol))

    def is_unmade(self, user: str) -> bool:
        """Whether lessons would go to a user's model that does not exist yet."""
        return bool(user) and self.users is not None and not self.users.exists(user)

    def to_ask(self, protocol: str, user: str) -> contextlib.AbstractAsyncContextManager[Filter]:
        if user and self.users is not None:
            return self._own_if_taught(self.users, user, self.shared(protocol))
        return contextlib.nullcontext(self.shared(protocol))

    @contextlib.asynccontextmanager
    async def _own_if_taught(
        self, users: UserModels, user: str, model: Filter
    ) -> AsyncIterator[Filter]:
        async with contextlib.AsyncExitStack() as borrowed:
            try:
                if users.exists(user):
                    own = await borrowed.enter_async_context(users.borrow(user))
                    model = own if min(own.lessons) >= ENOUGH_LESSONS else model
            except ModelError as error:
                log.warning("%s; the site's model answers instead", error)
            yield model
