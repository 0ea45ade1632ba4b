"""The mail that the speed benchmarks run on, as (content, label) pairs, and its files."""

import csv
import random
import re
from base64 import encodebytes
from email.message import EmailMessage
from io import BytesIO
from itertools import accumulate, cycle, islice

import pypdf
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from hamsift.sources import records


def labelled(path):
    return [(record.content, record.label) for record in records(str(path))]


def chinese(count=6000):
    """Made-up UTF-8 mail, with characters drawn by Zipf's law. It is for timing only."""
    draw = random.Random(0)
    characters = [chr(0x4E00 + offset) for offset in draw.sample(range(20_000), 3000)]
    weights = list(accumulate(1 / rank for rank in range(1, 3001)))
    pairs = []
    for number in range(count):
        label = draw.choice(["spam", "ham"])
        alphabet = characters if label == "ham" else characters[50:] + characters[:50]
        subject, *clauses = (
            "".join(draw.choices(alphabet, cum_weights=weights, k=14)) for _ in range(50)
        )
        head = (
            f"From: user{draw.randrange(500)}@example.cn\nTo: reader@example.org\n"
            f"Subject: {subject}\nMessage-ID: <{number}@example.cn>\n"
            "Content-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: base64\n\n"
        )
        pairs.append((head.encode() + encodebytes("，".join(clauses).encode()), label))
    return pairs


def as_mail(content):
    """Mail filters get a bare text under a constant header."""
    if isinstance(content, str):
        return b"Content-Type: text/plain; charset=utf-8\n\n" + content.encode()
    return re.sub(rb"\AFrom .*\n", b"", content)


def enlarged(pairs, times):
    """So many copies of each message, each with its own identity and some new words."""
    draw = random.Random(0)
    for copy in range(times):
        for content, label in pairs:
            words = " ".join(f"{draw.getrandbits(32):x}" for _ in range(10 if copy else 0))
            yield b"Message-ID: <%d.%d@example.org>\n%b\n%b" % (
                copy, draw.getrandbits(64), as_mail(content), words.encode()
            ), label  # fmt: skip


def short_texts(pairs, count):
    """So many texts, each of which joins two of a label and has one new word."""
    draw = random.Random(0)
    by_label = {label: [text for text, it in pairs if it == label] for label in ("spam", "ham")}
    for text, label in islice(cycle(pairs), count):
        yield f"{text[:60]} {draw.choice(by_label[label])[-40:]} {draw.getrandbits(40):x}", label


def with_pdf(pages, padding):
    """An ordinary mail with an invoice of so many pages, and so many bytes for its pictures."""

    def names(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    font = names(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    lines = b"".join(b"(Item %d, one box of paper, 12.50 EUR) ' " % line for line in range(50))
    document = pypdf.PdfWriter()
    for _ in range(pages):
        page, text = document.add_blank_page(595, 842), StreamObject()
        text.set_data(b"BT /F 12 Tf 14 TL 50 800 Td %b ET" % lines)
        page[NameObject("/Resources")] = names(Font=names(F=font))
        page.replace_contents(text)
    document.add_attachment("pictures", random.Random(0).randbytes(padding))
    document.write(file := BytesIO())
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "accounts@example.org", "Your invoice"
    mail.set_content("Please find this month's invoice attached.")
    mail.add_attachment(file.getvalue(), "application", "pdf", filename="invoice.pdf")
    return mail.as_bytes()


def write_maildir(path, pairs):
    """The spam is in Junk, and all of the mail has been read."""
    for number, (content, label) in enumerate(pairs):
        folder = path / (".Junk/cur" if label == "spam" else "cur")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.example:2,S").write_bytes(as_mail(content))
    return path


def write_table(path, pairs):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *pairs])
    return path


def write_mbox(path, contents):
    with path.open("wb") as file:
        for content in contents:
            mail = re.sub(rb"(?m)^(>*From )", rb">\1", as_mail(content)).rstrip(b"\n")
            file.write(b"From desk@example.com Tue Mar  4 09:15:00 2025\n%b\n\n" % mail)
    return path
