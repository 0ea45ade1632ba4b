# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Turn bytes into text as a browser would: by their label, or else by Firefox's detector."""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, uchar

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


@cython.ccall
def decode(data: bytes, label: str | None = None) -> str:
    """Decode any bytes. A BOM outranks the label, and what cannot be read becomes U+FFFD."""
    label = label.lower() if label else ""
    if label in _MAIL_CODECS:
        return data.decode(_MAIL_CODECS[label], "replace")
    if _is_ascii(data):
        return data.decode("latin-1")
    return _decode_as_browser(data, label)


def to_utf8(data: bytes, label: str) -> bytes:
    """Like `decode`, for scanners that work on bytes. The result may hold invalid sequences."""
    if label == "utf-8" and not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data
    if label not in _MAIL_CODECS and _is_ascii(data):
        return data
    return decode(data, label).encode("utf-8", "replace")


@cython.cfunc
def _is_ascii(data: bytes) -> bint:
    """UTF-16 and ISO 2022 may have no high bit either, but they have NULs and escapes."""
    start: p_const_uchar = data
    foreign: uchar = 0
    for at in range(len(data)):
        foreign |= (start[at] > 127) | (start[at] == 0) | (start[at] == 27)
    return not foreign


@cython.cfunc
def _decode_as_browser(data: bytes, label: str) -> str:
    import webencodings

    encoding = webencodings.lookup(label) if label.isascii() and label not in _NO_LABELS else None
    if encoding is None or encoding.name == "replacement":
        encoding = webencodings.lookup(_detect(_sample(data)))
    if encoding.name in _WIDER_CODECS:
        import codecs

        encoding = webencodings.Encoding(encoding.name, codecs.lookup(_WIDER_CODECS[encoding.name]))
    return webencodings.decode(data, encoding)[0]


@cython.cfunc
def _detect(sample: bytes) -> str:
    from chardetng_py import detect

    # With little else to go on, it takes the "£" of a price for a Polish "Ł", unless given a hint.
    has_price = any([word.strip(b"0123456789") == b"\xa3" for word in sample.split()])  # noqa: C419
    name = detect(sample, tld=b"uk" if has_price else None, allow_utf8=True)
    # It names every encoding as browsers do, except for Thai's.
    return name.replace("cp874", "windows-874")


@cython.cfunc
def _sample(data: bytes) -> bytes:
    """Pick the first words that are not ASCII: the detector is slow, and learns only from them."""
    start: p_const_uchar = data
    size = len(data)
    room: Py_ssize_t = min(200 + size // 200, 20_000)
    words = []
    at: Py_ssize_t = 0
    while at < size and room > 0:
        if start[at] > 127:
            first = at
            while first > 0 and start[first - 1] >= ord("A") and at - first < 16:
                first -= 1
            # No multi-byte character holds a byte below "0", so none is cut.
            while start[at] >= ord("0") and at - first < 100_000:
                at += 1
            words.append(data[first:at])
            room -= at - first
        at += 1
    return b" ".join(words) + b" " if words else data[:20_000]
