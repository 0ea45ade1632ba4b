"""Turn bytes into text as a browser would: by their label, or else by Firefox's detector."""

from __future__ import annotations


def decode(data: bytes, label: str | None = None) -> str:
    import chardetng_py
    import webencodings

    encoding = webencodings.lookup(label or "") or chardetng_py.detect(data, allow_utf8=True)
    return webencodings.decode(data, encoding)[0]
