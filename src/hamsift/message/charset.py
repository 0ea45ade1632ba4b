# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Turn bytes into text as a browser would: by their label, or else by a detector's guess."""

import cython
from cython import Py_ssize_t, bint, p_const_uchar, uchar

WESTERN = "windows-1252"
# In place of a charset to assume, these name a detector. chardet is right more often, but takes a
# tenth of a second to load, which is four times what `hamsift filter` takes for a mail.
BEST_GUESS = "chardet"
QUICK_GUESS = "cchardet"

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
# Detectors' own names for charsets. cchardet answers "UTF-8" when it cannot tell.
_GUESSED_NAMES = {
    "UTF-8": WESTERN,
    "UHC": "euc-kr",
    "CP949": "euc-kr",
    "CP932": "shift_jis",
    "CP874": "windows-874",
}
_USUAL_CHARSETS = """
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp866 cp874 cp932 cp949 big5
    gb18030 euc-jp iso-2022-jp iso-8859-2 koi8-r koi8-u
    """.split()  # noqa: SIM905
_ESCAPE = cython.declare(uchar, 27)
# Lone accents and signs are Western. Other charsets put 8-bit bytes closer together than this.
_NEARBY = cython.declare(Py_ssize_t, 16)
_SAMPLE_BYTES = cython.declare(Py_ssize_t, 2000)
_QUICK_SAMPLE_BYTES = cython.declare(Py_ssize_t, 200)
_LONGEST_SAMPLE = cython.declare(Py_ssize_t, 100_000)


@cython.ccall
def decode(data: bytes, label: str | None = None, assumed: str = BEST_GUESS) -> str:
    """Decode any bytes. A BOM outranks the label, and what cannot be read becomes U+FFFD.

    Without a usable label, what is not UTF-8 is in the `assumed` charset.
    """
    label = label.lower() if label else ""
    if label in _MAIL_CODECS:
        return data.decode(_MAIL_CODECS[label], "replace")
    if _is_ascii(data):
        return data.decode("latin-1")
    if label == "utf-8" and not data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-8", "replace")
    return _decode_as_browser(data, label, assumed)


def to_utf8(data: bytes, label: str, assumed: str) -> bytes:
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
        encoding = webencodings.lookup(_guess(data, assumed)) or webencodings.lookup(WESTERN)
    if encoding.name in _WIDER_CODECS:
        import codecs

        encoding = webencodings.Encoding(encoding.name, codecs.lookup(_WIDER_CODECS[encoding.name]))
    return webencodings.decode(data, encoding)[0]


@cython.cfunc
def _guess(data: bytes, assumed: str) -> str:
    sample = _sample(data, _QUICK_SAMPLE_BYTES if assumed == QUICK_GUESS else _SAMPLE_BYTES)
    if sample and b"\x1b$" not in sample and _is_utf8(sample):
        return "utf-8"
    if assumed not in (BEST_GUESS, QUICK_GUESS):
        return assumed
    if not sample:
        return WESTERN
    if assumed == QUICK_GUESS:
        import cchardet

        name = cchardet.detect(sample)["encoding"]
    else:
        import chardet

        name = chardet.detect(sample, include_encodings=_USUAL_CHARSETS)["encoding"]
    return _GUESSED_NAMES.get(name or "", name or "")


@cython.cfunc
def _is_utf8(sample: bytes) -> bint:
    kept = len(sample.decode("utf-8", "ignore").encode())
    return kept == len(sample) or kept > _LONGEST_SAMPLE - 4  # Its last character may be cut.


@cython.cfunc
def _sample(data: bytes, length: Py_ssize_t) -> bytes:
    """Return the text from the first place where a detector has something to go on, if any."""
    start: p_const_uchar = data
    size = len(data)
    last: Py_ssize_t = -_NEARBY
    for at in range(size):
        if start[at] > 127 or start[at] == _ESCAPE:
            if at - last < _NEARBY or start[at] == _ESCAPE:
                first = last if at - last < _NEARBY else at
                while first > max(at - length // 10, 0) and ord(" ") <= start[first - 1] <= 127:
                    first -= 1
                end = min(at + length, size)
                # So that no character is cut.
                while end < size and start[end] >= ord("0") and end - at < _LONGEST_SAMPLE:
                    end += 1
                return data[first:end]
            last = at
    return b""
