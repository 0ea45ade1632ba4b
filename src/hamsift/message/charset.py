# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Turn bytes into text as a browser would: by their label, or else by a detector's guess."""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, uchar

WESTERN = "windows-1252"

# Mail uses these, and browsers refuse them.
_MAIL_CODECS = cython.declare(
    dict,
    {
        "utf-7": "utf-7",
        "unicode-1-1-utf-7": "utf-7",
        "utf7": "utf-7",
        "utf-32": "utf-32",
        "utf-32le": "utf-32-le",
        "utf-32be": "utf-32-be",
        "ibm437": "cp437",
        "ibm850": "cp850",
        "cp850": "cp850",
        "iso-2022-kr": "iso2022_kr",
        "csiso2022kr": "iso2022_kr",
        "hz-gb-2312": "hz",
    },
)
# What mailers write when they were told nothing.
_NO_LABELS = ("us-ascii", "ascii", "ansi_x3.4-1968", "x-user-defined")
# Python's codecs of these names know fewer characters than browsers' do.
_WIDER_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
_ESCAPE = cython.declare(uchar, 27)
_SAMPLE_BYTES = cython.declare(Py_ssize_t, 2000)
_LONGEST_WORD = cython.declare(Py_ssize_t, 100_000)
_SIGNS = bytes(range(0x80, 0xC0))


@cython.ccall
def decode(data: bytes, label: str | None = None, assumed: str = "") -> str:
    """Decode any bytes. A BOM outranks the label, and what cannot be read becomes U+FFFD.

    Without a usable label, what is not UTF-8 is in the `assumed` charset, or else is guessed at.
    """
    label = label.lower() if label else ""
    if label in _MAIL_CODECS:
        return data.decode(_MAIL_CODECS[label], "replace")
    if _is_ascii(data):
        return data.decode("latin-1")
    if label == "utf-8" and not data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-8", "replace")
    return _decode_as_browser(data, label, assumed)


def to_utf8(data: bytes, label: str, assumed: str = "") -> bytes:
    """Like `decode`, for scanners that work on bytes. The result may hold invalid sequences."""
    if label == "utf-8" and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data
    if label not in _MAIL_CODECS and _is_ascii(data):
        return data
    return decode(data, label, assumed).encode("utf-8", "replace")


@cython.cfunc
def _is_ascii(data: bytes) -> bint:
    """UTF-16 and ISO 2022 may have no high bit either, but they have NULs and escapes."""
    start: p_const_uchar = data
    foreign: uchar = 0
    for at in range(len(data)):
        foreign |= (start[at] > 127) | (start[at] == 0) | (start[at] == _ESCAPE)
    return not foreign


@cython.cfunc
def _decode_as_browser(data: bytes, label: str, assumed: str) -> str:
    import webencodings

    encoding = webencodings.lookup(label) if label.isascii() and label not in _NO_LABELS else None
    if encoding is None or encoding.name == "replacement":
        encoding = webencodings.lookup("utf-8" if _is_utf8(data) else assumed or _guess(data))
    if encoding.name in _WIDER_CODECS:
        import codecs

        encoding = webencodings.Encoding(encoding.name, codecs.lookup(_WIDER_CODECS[encoding.name]))
    return webencodings.decode(data, encoding)[0]


@cython.cfunc
def _is_utf8(data: bytes) -> bint:
    """ISO-2022-JP is valid UTF-8 too, but for its escapes."""
    try:
        return "\x1b$" not in data.decode("utf-8")
    except UnicodeDecodeError:
        return False


@cython.cfunc
def _guess(data: bytes) -> str:
    from rs_chardet import detect_rs_enc_name  # chardetng, which is Firefox's detector

    sample = data[:_LONGEST_WORD] if _ESCAPE in data and b"\x1b$" in data else _foreign_words(data)
    return detect_rs_enc_name(sample) if sample else WESTERN


@cython.cfunc
def _foreign_words(data: bytes) -> bytes:
    """Pick the first words that are not ASCII: the detector is slow, and learns only from them."""
    start: p_const_uchar = data
    words = bytearray()
    at: Py_ssize_t = 0
    while at < len(data) and len(words) <= _SAMPLE_BYTES:
        if start[at] > 127:
            first = at
            # No multi-byte character holds a byte below "0", so none is cut.
            while first and start[first - 1] >= ord("0"):
                first -= 1
            while start[at] >= ord("0"):
                at += 1
            if not _has_only_signs(data[first:at]):
                words += data[first : min(at, first + _LONGEST_WORD)] + b" "
        at += 1
    return bytes(words)


@cython.cfunc
def _has_only_signs(word: bytes) -> bint:
    """A word such as "£5" or "don’t" tells nothing, and would be taken for Polish or Chinese."""
    rest = word.translate(None, _SIGNS)
    return rest.isascii() and len(word) - len(rest) < max(len(rest), 2)
