"""The pitch is found in an attachment, and a hostile one costs little and loses nothing else."""

import base64
import gzip
import io
import struct
import sys
import zlib

import compressed_rtf
import pypdf
import pytest

from hamsift import limits
from hamsift.message import attached, identity, may_be_slow, read

INNER = b"From: Deals <deals@example.com>\nSubject: Toner\n\nHalf price"
RTF = rb"{\rtf1\ansicpg1252{\fonttbl{\f0 Arial;}}{\*\htmltag <p>}{\b P}r\'69\u122?e\par}"
CALENDAR = b"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\n%s\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"


def mail(data, name="", kind="application/octet-stream"):
    head = f"Content-Type: {kind}; name={name}\nContent-Transfer-Encoding: base64\n\n"
    opening = b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHello\n--b\n"
    return opening + head.encode() + base64.encodebytes(data) + b"--b--\n"


def stream(content, keys=b""):
    packed = zlib.compress(content)
    return b"<<%s/Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (keys, len(packed), packed)


def pdf(*contents):
    """A page for each content stream."""
    font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    link = b"/Annots[<</Subtype/Link/A<</S/URI/URI(https://refund.example/)>>>>]"
    kids = b" ".join(b"%d 0 R" % (3 + 2 * page) for page in range(len(contents)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(contents)),
    ]
    for content in contents:
        page = b"<</Type/Page/Parent 2 0 R/Resources<<%s>>%s/Contents %d 0 R>>"
        objects += [page % (font, link, len(objects) + 2), stream(content)]
    file, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return file + table + b"trailer<</Root 1 0 R/Size 999>>\nstartxref\n%d\n%%%%EOF" % len(file)


def says(words):
    return b"BT /F 12 Tf (%s) Tj ET\n" % words


def winmail(*attributes):
    rows = [struct.pack("<BII", 1, key, len(value)) + value + b"\0\0" for key, value in attributes]
    return b"x\x9f>\x22\0\0" + b"".join(rows)


def properties(kind, key, value):
    named = struct.pack("<HH16xII4sQ", 0x40, 0x8001, 1, 2, b"a", 0)
    text = struct.pack("<HHII", kind, key, 1, len(value)) + value + bytes(-len(value) % 4)
    return 0x9003, struct.pack("<I", 2) + named + text


FILES = {
    "page": (b"<p>Prize<i hidden>filler", "a.HTM"),
    "unnamed page": (b" <!DOCTYPE html><p>Prize", ""),
    "picture": (b"<svg><text><![CDATA[Prize]]></text>", "a.svg"),
    "packed picture": (gzip.compress(b"<svg><text>Prize", mtime=0), "a.svgz"),
    "written page": (b"<script>document.write(unescape('%3Cp%3EPrize%3C/p%3E'))</script>", "a.htm"),
    "encoded page": (b"<script>document.write(atob('PHA+UHJpemU8L3A+PC9wPg=='))</script>", "a.htm"),
    "unnamed picture": (b"<?xml version='1.0'?>\n<svg><text>Prize", ""),
    "invitation as text": (CALENDAR % b"DESCRIPTION:<b>Prize</b>", "a.ics", "text/plain"),
    "mail from a mailbox": (b"From a@b Mon Jan 1\nTo: c\n\nPrize", ""),
    "invitation": (CALENDAR % b'summary;ALTREP="cid:a":Pri\r\n\tze', "a.ics"),
    "rich invitation": (CALENDAR % b"X-ALT-DESC;FMTTYPE=text/html:<p>Prize", ""),
    "pdf": (pdf(says(b"Prize")), "=?utf-8?q?a=2Epdf?="),
    "unnamed pdf": (pdf(says(b"Prize")), ""),
    "unnamed mail": (b"Received: by a\n\nPrize", ""),
    "winmail text": (winmail(properties(0x1F, 0x1000, "Prize\0".encode("utf-16-le"))), ""),
    "winmail page": (winmail(properties(0x102, 0x1013, b"<p>Prize")), ""),
    "winmail rtf": (
        winmail(properties(0x102, 0x1009, compressed_rtf.compress(RTF))),
        "",
    ),
    "winmail file": (winmail((0x8010, b"A.PDF\0"), (0x800F, pdf(says(b"Prize")))), ""),
}


@pytest.mark.parametrize("what", FILES)
def test_its_text_follows_the_mails_own(what):
    assert read(mail(*FILES[what])).text == "Hello\nPrize"


@pytest.mark.parametrize("what", FILES)
def test_a_file_that_is_cut_short_loses_nothing_else(what):
    data, *labels = FILES[what]
    for size in range(0, len(data), 7):
        assert read(mail(data[:size], *labels)).text.startswith("Hello")
    assert sys.getprofile() is None


def test_only_mail_that_needs_a_library_may_be_slow():
    slow = {what for what in FILES if may_be_slow(mail(*FILES[what]))}
    assert slow == {what for what in FILES if any(it in what for it in ("pdf", "mail"))}


def test_links():
    script = b"<script>location = 'https://refund.example/'</script>"
    form = b"<form action=https://refund.example/>"
    event = CALENDAR % b"URL:https://refund.example/"
    for data, name in ((script, "a.svg"), (form, "a.html"), (event, ""), (pdf(b""), "")):
        assert read(mail(data, name)).links == ["https://refund.example/"]


def test_a_pdfs_link_may_hold_any_bytes():
    data = pdf(says(b"Prize")).replace(b"example/)", b"example\x9f)")
    assert read(mail(data)).text == "Hello\nPrize"


@pytest.mark.parametrize("cipher", ["RC4-128", "AES-128", "AES-256"])
@pytest.mark.parametrize(("password", "text"), [("", "Hello\nPrize"), ("secret", "Hello")])
def test_a_locked_pdf_is_read_if_it_opens_without_a_password(cipher, password, text):
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(says(b"Prize")))), io.BytesIO()
    writer.encrypt(password, "owner", algorithm=cipher)
    writer.write(file)
    assert read(mail(file.getvalue())).text == text


def test_only_the_first_pages_of_a_small_pdf_are_read():
    assert read(mail(pdf(*[says(b"Prize")] * 50))).text.count("Prize") == limits.PDF_PAGES
    assert read(mail(pdf(says(b"Prize")) + bytes(limits.PDF_BYTES))).text == "Hello"


@pytest.mark.parametrize("padding", [b" " * 20_000_000, b"q Q " * 100_000], ids=["bomb", "steps"])
def test_a_pdf_is_given_up_past_its_limits(padding):
    assert read(mail(pdf(says(b"Prize"), padding + says(b"Late")))).text == "Hello\nPrize"


def test_mails_inside_mails_end_at_the_limit():
    raw = b"Subject: Deep\n\n"
    for depth in range(1, limits.ATTACHMENT_DEPTH + 2):
        raw = mail(raw, "a.eml")
        assert ("Deep" in read(raw).text) == (depth <= limits.ATTACHMENT_DEPTH)


@pytest.mark.parametrize("kind", ["message/rfc822", "application/octet-stream"])
def test_a_forwarded_mail_gives_its_sender_and_subject(kind):
    assert (
        read(mail(INNER, kind=kind)).text == "Hello\nDeals <deals@example.com>\nToner\nHalf price"
    )


def test_the_mails_in_a_report_are_the_originals():
    forward = b"Content-Type: message/rfc822\n\n" + INNER
    inner = mail(INNER, "a.eml")
    report = b"Content-Type: multipart/mixed; boundary=r\n\n--r\n\nSpam!\n--r\n%s\n--r\n%s\n--r--"
    found = attached(report % (forward, b"Content-Type: message/rfc822\n\n" + inner))
    assert list(map(identity, found)) == [identity(INNER), identity(inner)]
    assert attached(INNER) == []
