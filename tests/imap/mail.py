"""Made-up mail, plain enough for a model to sort after a few lessons of each kind."""

import random
import re

LESSONS = 15  # of each kind, in a filled account
SPAM_WORDS = "winner prize cash lottery claim pills casino jackpot bonus urgent million free"
HAM_WORDS = "meeting agenda minutes review draft lunch project budget notes schedule thanks team"


def _mail(subject, sender, words, hop):
    chance = random.Random(subject)
    body = " ".join(chance.choices(words.split(), k=40))
    name = re.sub(r"\W", "-", subject)
    return (
        f"Received: from relay.example.net by mx.example.org\r\n\twith ESMTP id {hop}\r\n"
        f"From: {sender}\r\nTo: user@example.org\r\nSubject: {subject}\r\n"
        f"Message-ID: <{name}@example.net>\r\n\r\n{body}\r\n"
    ).encode()


def spam(subject, hop="A1"):
    return _mail(subject, "Prize Office <claims@lottery.example>", SPAM_WORDS, hop)


def ham(subject, hop="A1"):
    return _mail(subject, "colleague@example.org", HAM_WORDS, hop)
