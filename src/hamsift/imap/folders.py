"""Decide which folders to watch, and what each one means."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hamsift.errors import InputError

INBOX = "INBOX"

Listing = tuple[Sequence[bytes], bytes | None, str]  # flags, separator, name


def _names(text: str) -> list[str]:
    return [name.strip().casefold() for name in text.split(",")]


# For servers that do not flag their folders, and for folders that mail apps made beside those.
_JUNK_NAMES = _names(
    """Junk, Spam, Junk Email, Junk E-mail, Junk Mail, Junk-E-Mail, Junkmail, Bulk Mail,
    Spamverdacht, Courrier indésirable, Indésirables, Pourriel, Correo no deseado,
    Posta indesiderata, Lixo Eletrônico, Ongewenste e-mail, Skräppost, Roskaposti,
    Wiadomości-śmieci, Спам, Нежелательная почта, 迷惑メール, 垃圾邮件, 垃圾郵件, 스팸"""
)
_IGNORED_NAMES = _names(
    """Trash, Bin, Deleted, Deleted Items, Deleted Messages, Papierkorb, Gelöschte Elemente,
    Gelöschte Objekte, Gelöscht, Corbeille, Éléments supprimés, Papelera, Elementos eliminados,
    Cestino, Posta eliminata, Lixeira, Itens Excluídos, Prullenbak, Verwijderde items,
    Papperskorg, Roskakori, Kosz, Корзина, Удаленные, ゴミ箱, ごみ箱, 已删除, 휴지통,
    Sent, Sent Items, Sent Mail, Sent Messages, Sent-mail, Gesendet, Gesendete Elemente,
    Gesendete Objekte, Envoyés, Éléments envoyés, Enviados, Elementos enviados, Posta inviata,
    Itens Enviados, Verzonden, Verzonden items, Skickat, Lähetetyt, Wysłane, Отправленные,
    送信済み, 已发送, 보낸편지함,
    Drafts, Draft, Entwürfe, Brouillons, Borradores, Bozze, Rascunhos, Concepten, Utkast,
    Luonnokset, Kopie robocze, Черновики, 下書き, 草稿箱, 임시보관함,
    All Mail, Outbox, Templates, Bulk, Quarantine"""
)
# Exchange shows these as mail folders, and Apple's Notes keeps its notes in one.
_NOT_MAIL = _names("Calendar, Contacts, Journal, Notes, Tasks, Sync Issues")
_IGNORED_FLAGS = {b"\\trash", b"\\drafts", b"\\sent", b"\\all", b"\\flagged", b"\\important"}
_UNSELECTABLE = {b"\\noselect", b"\\nonexistent"}


@dataclass(frozen=True)
class Folders:
    junk: list[str]  # Spam is moved to the first.
    filed: list[str]  # Every other watched folder but the inbox.
    separator: str

    def is_under(self, folder: str, roots: Iterable[str]) -> bool:
        return any((folder + self.separator).startswith(root + self.separator) for root in roots)


@dataclass(frozen=True)
class _Folder:
    name: str
    separator: str
    flags: set[bytes]
    path: tuple[str, ...]

    @property
    def place(self) -> tuple[str, ...]:
        """The path, less a root under which some servers keep every folder."""
        rooted = len(self.path) > 1 and self.path[0] in ("inbox", "[gmail]", "[google mail]")
        return self.path[rooted:]


def sort_folders(listing: Iterable[Listing], junk_name: str | None) -> Folders:
    """Folders under Junk, Trash and the like are ignored: a move there says nothing for sure."""
    folders = [_folder(*entry) for entry in listing if entry[2].upper() != INBOX]
    selectable = [folder for folder in folders if not folder.flags & _UNSELECTABLE]
    junk = _find_junk(selectable, junk_name)
    roots = {folder.path for folder in folders if folder in junk or folder.flags & _IGNORED_FLAGS}
    filed = [folder.name for folder in selectable if not _is_ignored(folder, roots)]
    return Folders([folder.name for folder in junk], filed, junk[0].separator)


def _folder(flags: Sequence[bytes], separator: bytes | None, name: str) -> _Folder:
    between = (separator or b"\0").decode()  # No name holds a NUL.
    path = tuple(_fold(name).split(between))
    return _Folder(name, between, {flag.lower() for flag in flags}, path)


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _find_junk(folders: list[_Folder], junk_name: str | None) -> list[_Folder]:
    chosen = [folder for folder in folders if _fold(folder.name) == _fold(junk_name or "")]
    if junk_name and not chosen:
        raise InputError(f"no folder {junk_name!r} can take spam: create it, or correct --junk")
    flagged = [folder for folder in folders if b"\\junk" in folder.flags]
    named = [
        folder
        for name in _JUNK_NAMES
        for folder in folders
        if folder.place == (name,) and not folder.flags & _IGNORED_FLAGS
    ]
    found = {folder.name: folder for folder in chosen + flagged + named}
    if not found:
        raise InputError(
            "the account has no Junk folder: create one called Junk in your mail app, "
            "or name yours with --junk"
        )
    return list(found.values())


def _is_ignored(folder: _Folder, roots: set[tuple[str, ...]]) -> bool:
    return folder.place[0] in _NOT_MAIL or any(
        part in _IGNORED_NAMES or part in _JUNK_NAMES or folder.path[:depth] in roots
        for depth, part in enumerate(folder.path, 1)
    )
