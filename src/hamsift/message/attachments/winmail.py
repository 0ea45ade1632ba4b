"""The body and the files in Outlook's winmail.dat (MS-OXTNEF).

The only library for this format is under the LGPL, and had its last release in 2021.
"""

from collections.abc import Iterator
from io import BytesIO

from hamsift.message.attachments.kinds import PAGE, RTF, TEXT, WINMAIL, kind_of
from hamsift.message.charset import decode

_HEAD_BYTES = 6
_GUID_BYTES = 16

# The file is a list of attributes.
_CODE_PAGE = 0x9007
_BODY = 0x800C
_PROPERTIES = 0x9003
_FILE_NAME = 0x8010
_FILE_DATA = 0x800F
_FILE_PROPERTIES = 0x9005

# Two attributes hold lists of MAPI properties.
_PLAIN_BODY = 0x1000
_RTF_BODY = 0x1009
_HTML_BODY = 0x1013
_FILE_OBJECT = 0x3701
_FIRST_NAMED = 0x8000

# The types of properties.
_OBJECT, _STRING, _UNICODE, _BINARY = 0x0D, 0x1E, 0x1F, 0x102
_LIST = 0x1000
_SIZES = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: _GUID_BYTES}  # Others take 4 bytes.


def contents(data: bytes) -> Iterator[tuple[str, bytes]]:
    bodies: dict[int, bytes] = {}
    label = name = ""
    files = []
    for attribute, value in _attributes(data):
        if attribute == _CODE_PAGE:
            label = f"cp{_number(BytesIO(value))}"
        elif attribute == _BODY:
            bodies[_PLAIN_BODY] = value
        elif attribute == _FILE_NAME:
            name = value.rstrip(b"\0").decode("latin-1")
        elif attribute == _FILE_DATA:
            files.append((kind_of(name, value), value))
        elif attribute == _PROPERTIES:
            bodies.update(_properties(value))
        elif attribute == _FILE_PROPERTIES:
            inner = dict(_properties(value)).get(_FILE_OBJECT, b"")[_GUID_BYTES:]
            if kind_of("", inner) == WINMAIL:
                files.append((WINMAIL, inner))
    yield from _body(bodies, label)
    yield from files


def _body(bodies: dict[int, bytes], label: str) -> Iterator[tuple[str, bytes]]:
    for key, kind in ((_HTML_BODY, PAGE), (_PLAIN_BODY, TEXT)):
        if body := bodies.get(key, b"").strip(b"\0 \r\n"):
            is_utf8 = body.decode(errors="ignore").encode() == body
            yield kind, body if is_utf8 else decode(body, label).encode()
            return
    if _RTF_BODY in bodies:
        yield RTF, bodies[_RTF_BODY]


def _attributes(data: bytes) -> Iterator[tuple[int, bytes]]:
    stream = BytesIO(data)
    stream.seek(_HEAD_BYTES)
    while stream.read(1):  # whether it is the mail's or a file's
        attribute = _number(stream) & 0xFFFF
        yield attribute, stream.read(_number(stream))
        stream.read(2)  # its checksum


def _properties(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield those that are text, as UTF-8 or in the file's code page, or binary."""
    stream = BytesIO(data)
    for _ in range(min(_number(stream), len(data))):
        kind, key = _number(stream, 2), _number(stream, 2)
        if key >= _FIRST_NAMED:
            stream.read(_GUID_BYTES)
            has_text_name, number = _number(stream), _number(stream)
            _padded(stream, number if has_text_name else 0)
        is_list, kind = kind & _LIST, kind & ~_LIST
        if kind not in (_OBJECT, _STRING, _UNICODE, _BINARY):
            stream.read(_SIZES.get(kind, 4) * (_number(stream) if is_list else 1))
            continue
        for _ in range(min(_number(stream), len(data))):
            value = _padded(stream, _number(stream))
            yield key, value.decode("utf-16-le", "replace").encode() if kind == _UNICODE else value


def _number(stream: BytesIO, size: int = 4) -> int:
    return int.from_bytes(stream.read(size), "little")


def _padded(stream: BytesIO, size: int) -> bytes:
    return stream.read(size + -size % 4)[:size]
