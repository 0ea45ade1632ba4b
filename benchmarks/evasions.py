"""Rewrite texts and mail as spammers do, for accuracy.py."""

import email
import html
import random
import re

from hamsift.message import read
from hamsift.message.charset import decode

HARMLESS_CHARACTERS = 1000
LOOK_ALIKES = str.maketrans("aceopxyACEHKMOPTX", "асеорхуАСЕНКМОРТХ")
LONG_WORD = re.compile(r"(?<![\w/.@=-])[A-Za-z]{5,}(?![\w/@=-]|\.\w)")
MARKUP = re.compile(r"(<(?:style|script)\b.*?</(?:style|script)>|<[^<>]*>|&#?\w+;)", re.I | re.S)


def rewritten(content, edit):
    """Apply `edit(text, is_html)` to a text, or to each text part of a mail."""
    if isinstance(content, str):
        return edit(content, False)
    mail = email.message_from_bytes(content)
    for part in mail.walk():
        if part.get_content_maintype() == "text":
            text = decode(part.get_payload(decode=True), part.get_content_charset())
            body = edit(text, part.get_content_subtype() == "html").encode()
            part.set_payload(body.decode("ascii", "surrogateescape"))
            part.set_param("charset", "utf-8")
            del part["content-transfer-encoding"]
    return mail.as_bytes()


def each_word(change):
    """An edit that changes the words of five letters or more, and spares markup and links."""

    def edit(text, is_html):
        pieces = MARKUP.split(text) if is_html else [text]
        pieces[::2] = [LONG_WORD.sub(lambda word: change(word[0]), piece) for piece in pieces[::2]]
        return "".join(pieces)

    return edit


def split_with(mark):
    return each_word(lambda word: word[: len(word) // 2] + mark + word[len(word) // 2 :])


def disguised(spam, ham):
    """For each trick, its name and pairs of a spam without it and with it.

    Both of a pair are re-encoded alike, so that the trick is their only difference. Harmless
    text is taken from good mail of the same mailbox, which few spammers would have.
    """
    draw = random.Random(0)

    def harmless():
        return read(draw.choice(ham)).text[:HARMLESS_CHARACTERS]

    def hidden(text, is_html):
        return (
            f'<div style="display:none">{html.escape(harmless())}</div>{text}' if is_html else text
        )

    def appended(text, is_html):
        return f"{text}\n\n{html.escape(harmless()) if is_html else harmless()}"

    def prepended(text, is_html):
        return f"{html.escape(harmless()) if is_html else harmless()}\n\n{text}"

    tricks = {
        "hidden harmless text": hidden,
        "appended harmless text": appended,
        "prepended harmless text": prepended,
        "look-alike letters": each_word(lambda word: word.translate(LOOK_ALIKES)),
        "split, invisibly": split_with("\N{ZERO WIDTH SPACE}"),
        "split by a space": split_with(" "),
        "s.p.e.l.l.e.d out": each_word(".".join),
    }
    plain = [rewritten(content, lambda text, is_html: text) for content in spam]
    for name, edit in tricks.items():
        pairs = zip(plain, (rewritten(content, edit) for content in spam), strict=True)
        if changed := [(before, after) for before, after in pairs if before != after]:
            yield name, changed


def near_copy(content, seed=0):
    """The message with a tenth of its longer words reversed, a new last line and a new ID."""
    draw = random.Random(seed)
    vary = each_word(lambda word: word[::-1] if draw.random() < 0.1 else word)
    copy = rewritten(content, lambda text, is_html: f"{vary(text, is_html)}\nref {4821 + seed}")
    if isinstance(copy, str):
        return copy
    return re.sub(rb"(?im)^(message-id:\s*<)", rb"\g<1>7%d" % seed, copy)
