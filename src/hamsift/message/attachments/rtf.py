"""The text of the compressed RTF in which Outlook keeps a mail's body.

striprtf's patterns take seconds on a hostile file, in single calls that no count of steps can end.
"""

import re
from collections.abc import Iterator

import compressed_rtf

from hamsift.message.attachments.kinds import TEXT
from hamsift.message.charset import decode

_PIECE = re.compile(
    rb"""(?P<bytes>(?:\\'[0-9a-fA-F]{2}|[^\\{}\r\n])++)
    | \\u(?P<code>-?\d{1,5})\ ?(?:\\'..|[^\\{}])?  # and its stand-in for old readers
    | \\(?P<word>[a-z]+|.)(?P<number>(?<=[a-z])-?\d*\ ?)? | (?P<brace>[{}])""",
    re.VERBOSE,
)
_ESCAPE = re.compile(rb"\\'(..)")
_UNSHOWN_GROUPS = (b"*", b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict")
_BREAKS = (b"par", b"line", b"row", b"cell", b"tab", b"~")
_CJK_PAGES = {"932": "shift_jis", "936": "gbk", "949": "euc-kr", "950": "big5"}


def contents(data: bytes) -> Iterator[tuple[str, bytes]]:
    yield TEXT, "".join(_shown(compressed_rtf.decompress(data))).encode(errors="replace")


def _shown(rtf: bytes) -> Iterator[str]:
    label = ""
    depth = 0
    unshown_from = None  # the depth of the outermost group that is not shown
    for piece in _PIECE.finditer(rtf):
        if piece["brace"]:
            if piece["brace"] == b"}" and depth == unshown_from:
                unshown_from = None
            depth += 1 if piece["brace"] == b"{" else -1
        elif unshown_from is not None:
            continue
        elif piece["bytes"]:
            raw = _ESCAPE.sub(lambda pair: bytes.fromhex(pair[1].decode()), piece["bytes"])
            yield decode(raw, label)
        elif piece["code"]:
            yield chr(int(piece["code"]) & 0xFFFF)
        elif piece["word"] in _UNSHOWN_GROUPS:
            unshown_from = depth
        elif piece["word"] in _BREAKS:
            yield "\n"
        elif piece["word"] == b"ansicpg":
            page = piece["number"].strip().decode()
            label = _CJK_PAGES.get(page, f"windows-{page}")
