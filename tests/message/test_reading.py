"""Headers, MIME structure, encodings and disguises."""

import base64
import pickle

import pytest

from hamsift.message import WordCounts, read
from hamsift.message.charset import decode


def multipart(subtype, *parts, boundary=b"b"):
    head = b"Content-Type: multipart/%s; boundary=%s\n" % (subtype, boundary)
    body = b"".join(b"\n--%s\n%s" % (boundary, part) for part in parts)
    return head + body + b"\n--%s--\n" % boundary


HTML = b"Content-Type: text/html\n\n"
BASE64 = b"Content-Transfer-Encoding: base64\n\n"


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (multipart(b"alternative", b"\ntwin", HTML + b"rich"), "rich"),
        (multipart(b"alternative", HTML + b"rich", b"\ntwin"), "rich"),
        (multipart(b"alternative", b"\nplain", HTML + b"<img src=a>"), "plain"),
        (multipart(b"mixed", b"\none", b"Content-Disposition: attachment\n\nfile"), "one"),
        (multipart(b"mixed", b"Content-Disposition: attachment\n\nfile"), "file"),
        (multipart(b"mixed", b"no blank line", b"Content-Type: text/plain"), "no blank line"),
        (multipart(b"mixed", multipart(b"mixed", b"\none"), b"\ntwo"), "one\ntwo"),
        (multipart(b"digest", b"\nSubject: inner\n\none"), "inner\none"),
        (multipart(b"report", b"Content-Type: text/rfc822-headers\n\nX-Spam-Flag: YES"), ""),
        (b"Content-Type: multipart/mixed; boundary=b\n\nnever came", "never came"),
        (b"Content-Type: multipart/mixed\n\nno boundary", "no boundary"),
        (b"Subject: a\nstray\nContent-Type: text/html\n\n<b>body", "body"),
        (b"Subject: a\nno blank line\n\nbefore", "no blank line\n\nbefore"),
        (b"\n\nFrom a@b Mon Jan 1\nSubject: a\n\nbody", "body"),
        (b"Content-Type: message/rfc822\n\nFrom a@b Mon Jan 1\nStatus: RO\nTo: c\n\nbody", "body"),
        (b"Subject: a\r\rold Mac", "old Mac"),
        (b"Content-Transfer-Encoding: base64\n\nnot encoded, in fact", "not encoded, in fact"),
        (b"Content-Transfer-Encoding: base64\n\nb25l\n*IHR3 bw==", "one two"),
        (BASE64 + b"b25l\n\nIHR3bw==\n\n", "one two"),
        (BASE64 + b"b25l\r\n\r\nBye\n-- \nunsubscribe", "one\n\nBye\n-- \nunsubscribe"),
        (b"Content-Transfer-Encoding: (a note) Base-64\n\nb25l", "one"),
        (b"Content-Transfer-Encoding: quoted printable\n\no=\nn=65", "one"),
        (b"Content-Transfer-Encoding: x-uuencode\n\nbegin 644 a\n#;VYE\n`\nend\n", "one"),
        (b"Content-Type: text/plain; format=flowed; DelSp=Yes\n\no \nne  \ntwo", "one two"),
        (b"Content-Type: text / html\n\n<b>one", "one"),
        (b"Content-Type: application/xhtml+xml\n\n<b>one", "one"),
        (HTML + "<a href='?charset=gbk'>Grüße".encode(), "Grüße"),
        (multipart(b"related", HTML + b"one", b"Content-Type: text/css\n\np{}"), "one"),
        (b"Content-Type: multipart/mixed; boundary=b\n\nonly closed\n--b--\n", "only closed"),
    ],
)
def test_text(raw, text):
    assert read(raw).text == text


@pytest.mark.parametrize("given", [b"boundary='b'", b"boundary=b (note)", b"boundary=c", b"a=b"])
def test_parts_are_found_under_a_misdeclared_boundary(given):
    raw = multipart(b"mixed", BASE64 + b"dHdv").replace(b"boundary=b\n", given + b"\n\none")
    assert read(raw).text == "one\ntwo"


@pytest.mark.parametrize(
    "text", ["Dear Ann,\nE-mail: a@b\n\nhi", "Reminder: rent\n\nis due", "From me to you\nhi", "é"]
)
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_without_headers_is_all_text(text, codec):
    assert read(text.encode(codec)).text == text


@pytest.mark.parametrize(
    ("value", "subject"),
    [
        (b"a\n\t b", "a b"),
        (b"=?iso-8859-1?q?caf=E9_au?= =?utf-8*en?B?IGxhaXQ=?= now", "café au lait now"),
        (b"x=?utf-8?q?=41?=y =? z", "xAy =? z"),
        (b"=?nonsense?q?d=C3=A9j=C3=A0?=", "déjà"),
        ("привет".encode(), "привет"),
        (b"[SPAM] *****SPAM***** {Spam?} ***SPAM(7.1)*** [Possible Spam]: offer", "offer"),
        ("本日締切です".encode("iso2022_jp"), "本日締切です"),
        (b"[EXTERNAL] ++SPAM++ SPAM: offer", "offer"),
        (b"[EXT] Re: [Extern]: FW: EXTERNAL EMAIL - offer [External Sender]", "Re: FW: offer"),
        ("【外部】[CAUTION: Suspicious message] offer".encode(), "offer"),
        (b"[External pills] Spam: a history", "[External pills] Spam: a history"),
        (b"[spam-l] [Spambayes] news", "[spam-l] [Spambayes] news"),
    ],
)
def test_subject(value, subject):
    assert read(b"Subject: " + value + b"\n\n").subject == subject


def test_only_the_senders_headers_are_evidence():
    relay = "from [127.0.0.1] (out.example [192.0.2.1]) by mx.example with ESMTP"
    raw = f"""Return-Path: <a@example.com>
Delivered-To: b@example.org
Received: from mx.example ([192.0.2.9])\n\tby store.example with LMTP id 1
Received: from a.example (2001:db8::1) by b.example with HTTPS; 4 Mar 2025
Received: by mx.example (Postfix, from userid 5)
Received: from localhost (localhost [127.0.0.1]) by mx.example with ESMTP
Received: {relay}
Authentication-Results: mx.example; dkim=pass
X-Some-New-Filter: spam
X-Gmail-Labels: Spam
Status: RO
FROM : =?utf-8?q?Ren=C3=A9?= <a@example.com>

body"""
    assert read(raw.encode()).headers == [("received", relay), ("from", "René <a@example.com>")]


@pytest.mark.parametrize(
    ("hop", "is_relay"),
    [
        ("[127.0.0.1] (203.0.113.5) by mx.example (10.0.0.1) with Microsoft SMTP Server", True),
        ("[127.0.0.1] (2001:db8::5) by mx.example with Microsoft SMTP Server", True),
        ("unknown (HELO [127.0.0.1]) (ann@203.0.113.5) by mx.example with SMTP", True),
        ("[203.0.113.5] (HELO [127.0.0.1]) by mx.example with SMTP", True),
        ("[203.0.113.5] (helo=[127.0.0.1]) by mx.example with esmtp", True),
        ("localhost (HELO [203.0.113.5]) (127.0.0.1) by mx.example with SMTP", False),
    ],
)
def test_a_hop_is_judged_by_the_address_that_the_server_saw(hop, is_relay):
    assert bool(read(f"Received: from {hop}\n\n".encode()).headers) == is_relay


def test_a_precedence_of_junk_is_another_filters_verdict():
    assert read(b"Precedence: Junk\nPrecedence: list\n\n").headers == [("precedence", "list")]


@pytest.mark.parametrize(
    ("header", "name"),
    [
        (b'Content-Disposition: attachment; size=1; FileName = "a;\\"b\\".exe"', 'a;"b".exe'),
        (b"Content-Disposition: inline; filename=x; filename*=iso-8859-1''%E9.pdf", "é.pdf"),
        (b'Content-Type: image/png; name*1="b.png"; name*0=a', "ab.png"),
        (b'Content-Type: image/png; name="=?utf-8?q?=C3=A9.png?="', "é.png"),
    ],
)
def test_filename(header, name):
    assert read(header + b"\n\n").filenames == [name]


def test_an_encoded_forward_is_read():
    head = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    assert read(head + base64.encodebytes(HTML + b"<p>inner")).text == "inner"


def test_spamassassins_wrapper_is_read_as_the_original():
    original = b"Content-Type: message/rfc822; x-spam-type=original\n\nSubject: real\n\noffer"
    report = b"\nSpam detection software, running on the system mx, has identified this"
    assert read(multipart(b"mixed", report, original)).subject == "real"
    assert read(multipart(b"mixed", report, original)).text == "offer"
    assert "pills" in read(multipart(b"mixed", b"\npills", original)).text
    assert "pills" in read(multipart(b"mixed", report, original, b"\npills")).text


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Скидки только сегодня, доставка бесплатно", "cp1251", None),
        ("ส่วนลด พิเศษ วันนี้ รับ", "cp874", None),
        ("本日締切です", "iso2022_jp", None),
        ("할인 쿠폰", "iso2022_kr", "ISO-2022-KR"),
        ("价格从优", "hz", "hz-gb-2312"),
        ("“quoted”", "cp1252", "iso-8859-1"),
        ("déjà vu", "utf-8", "us-ascii"),
        ("déjà vu", "utf-8", "ANSI_X3.4-1968"),
        ("Win £500 now", "cp1252", None),
        ("Łódź, zażółć gęślą", "cp1250", None),
        ("Grüße", "cp850", "IBM850"),
        ("wider", "utf-32", "UTF-32"),
        ("wide", "utf-16-le", "utf-16le"),
        ("marked", "utf-16", "utf-8"),
        ("a" * 100_000 + " late café", "utf-8", "zlib"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_charsets(text, codec, label):
    assert decode(text.encode(codec), label) == text


@pytest.mark.parametrize(
    ("text", "plain", "trick"),
    [
        ("Ρаyраl а сору", "Paypal a copy", "trick:look-alike"),
        ("cкидкa нa вcе", "скидка на все", "trick:look-alike"),
        ("fr\u200bee ca\0sh", "free cash", "trick:invisible"),
        ("w\u0336i\u0336n\u0336", "win", "trick:invisible"),
        ("a \u202elaPyaP\u202c login", "a PayPal login", ""),
        ("ꜰʀᴇᴇ 🅲🅰🆂🅷 ｎｏｗ", "free CASH now", ""),
        ("Zu\xadcker cafe\u0301\xa0\u1112\u1161\u11ab", "Zucker café 한", ""),
        ("сор в доме, ο κόσμος, 5μm OK", "сор в доме, ο κόσμος, 5μm OK", ""),
        ("हिन्दी ที่นี่", "हिन्दी ที่นี่", ""),
        (" \n<b>a&amp;\r\nb\ud800 ", "<b>a&amp;\nb\ufffd", ""),
    ],
    ids=ascii,
)
def test_a_bare_text_is_only_normalised(text, plain, trick):
    message = read(text)
    assert (message.is_mail, message.text, message.structure) == (False, plain, trick)


def test_word_counts_pickle():
    row = WordCounts("7", {"free": 2})
    assert pickle.loads(pickle.dumps(row)) == row


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("Win £97m or £5, don’t wait", "cp1252"),
        ("Vederò, si averò una città", "cp1252"),
        ("Quizzes[1]\xa0|\xa0Crossword «new»", "cp1252"),
        ("ยินดีด้วย คุณได้รับรางวัล", "cp874"),
        ("專門服務商用辦公室之承租人", "big5"),
    ],
)
def test_an_undeclared_charset_is_guessed(text, charset):
    assert read(b"To: a\n\n" + text.encode(charset)).text == text.replace("\xa0", " ")
