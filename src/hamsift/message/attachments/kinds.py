# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Tell what an attachment is: by its name, as clients do, else by its type or its first bytes."""

from cython.cimports.hamsift.message.mime.parts import Part
from cython.cimports.hamsift.message.mime.transfer import decode_body
from cython.cimports.hamsift.message.mime.values import decode_value

from hamsift.message.charset import WESTERN
from hamsift.message.mime.parts import outer_parts_of

TEXT = "text"
LINK = "link"
PAGE = "page"  # HTML or SVG
MAIL = "mail"
CALENDAR = "calendar"
PDF = "pdf"
RTF = "rtf"
SVGZ = "svgz"
SIGNED = "signed"
WINMAIL = "winmail"
_SLOW = (MAIL, PDF, SIGNED, WINMAIL)  # A mail may hold the others.

_BY_SUFFIX = {
    **dict.fromkeys(("htm", "html", "shtml", "shtm", "xhtml", "xht", "hta", "svg", "svgz"), PAGE),
    **dict.fromkeys(("eml", "mht", "mhtml"), MAIL),
    **dict.fromkeys(("ics", "vcs", "ical"), CALENDAR),
    "pdf": PDF,
    "p7m": SIGNED,
}
_BY_TYPE = {
    **dict.fromkeys(("text/html", "image/svg+xml"), PAGE),
    **dict.fromkeys(("message/rfc822", "message/global"), MAIL),
    **dict.fromkeys(("text/calendar", "text/x-vcalendar", "application/ics"), CALENDAR),
    **dict.fromkeys(("application/pkcs7-mime", "application/x-pkcs7-mime"), SIGNED),
    **dict.fromkeys(("application/ms-tnef", "application/vnd.ms-tnef"), WINMAIL),
    "application/pdf": PDF,
}
_BY_OPENING = {
    b"%pdf-": PDF,
    b"x\x9f>\x22": WINMAIL,
    b"begin:vcalendar": CALENDAR,
    **dict.fromkeys((b"<!doctype html", b"<!doctype svg", b"<html", b"<svg"), PAGE),
}
_MAIL_OPENINGS = (
    *(b"return-path:", b"received:", b"delivered-to:", b"x-", b"from:", b"from ", b"to:", b"date:"),
    *(b"subject:", b"message-id:", b"mime-version:", b"dkim-signature:"),
    b"authentication-results:",
)
_HEAD_BYTES = 400


def kind_of(name: str, head: bytes) -> str:
    """Return the kind of a file with this name and start, or "" if it is not one that is read."""
    if kind := _by_name(name):
        return kind
    opening = head[:_HEAD_BYTES].lstrip().lower()
    if opening.startswith(b"<?xml"):
        opening = opening.partition(b"?>")[2].lstrip()
    for signature, kind in _BY_OPENING.items():
        if opening.startswith(signature):
            return kind
    return MAIL if opening.startswith(_MAIL_OPENINGS) else ""


def kind_of_part(part: Part) -> str:
    if kind := (part.filename and _by_name(part.filename)) or _BY_TYPE.get(part.type):
        return kind
    if not part.type.startswith("application/"):
        return ""
    return kind_of("", decode_body(part.body[:_HEAD_BYTES], part.encoding))


def attached_mails(raw: bytes) -> list[bytes]:
    """Return the mails that are attached to this one, but not those attached to them in turn."""
    mails = []
    part: Part
    for part in outer_parts_of(raw):
        if kind_of_part(part) == MAIL:
            mails.append(decode_body(part.body, part.encoding))
    return mails


def has_slow_part(parts: list[Part]) -> bool:
    """Tell whether reading a mail may need a library, which takes long however small the mail."""
    part: Part
    for part in parts:  # noqa: SIM110
        if part.body and kind_of_part(part) in _SLOW:
            return True
    return False


def _by_name(name: str) -> str:
    if "=?" in name:
        name = decode_value(name, "", WESTERN)
    return _BY_SUFFIX.get(name.rstrip(" .").rpartition(".")[2].lower(), "")
