# cython: boundscheck=False, wraparound=False, infer_types=True, binding=False, auto_pickle=False
"""Take the tags of filters and gateways off a subject: [SPAM], ***SPAM(7.1)***, [EXT].

Only known words make a tag, so nothing else can hide in one. Identities depend on these rules:
a new word needs a former identity in `digests`.
"""

import cython
from cython import Py_ssize_t, bint

# A tag has one of these words, and may have qualifiers.
_FORMAT_1_WORDS = frozenset(("spam", "junk", "phishing", "bulk", "external"))
_FORMAT_1_QUALIFIERS = frozenset(
    "possible probable suspected likely definitely high medium low score mail email".split()  # noqa: SIM905
)
_WORDS = _FORMAT_1_WORDS.union(
    """
    ext extern externe externer externo externa esterno esterna ekstern eksternt extérieur
    zewnętrzny zewnętrzna externí ulkoinen harici внешнее внешний внешняя спам
    外部 外部メール 外部邮件 外部郵件 외부 외부메일 迷惑メール 垃圾邮件 垃圾郵件 스팸
    outside caution suspicious suspect phish spoof spoofed impersonation unverified untrusted
    unauthenticated unscanned unscannable virus malware graymail greymail spamverdacht marketing dod
    """.split()  # noqa: SIM905
)
_QUALIFIERS = _FORMAT_1_QUALIFIERS.union(
    """
    e message msg sender source origin content domain organization organisation from use with be
    warning alert attention possibly probably potential maybe detected fraud extraction failed non
    absender nachricht achtung courriel expéditeur correo remitente mittente afzender письмо
    отправитель почта
    """.split()  # noqa: SIM905
)

_OPENERS = cython.declare(str, "[{(<*+【!#")
_CLOSERS = cython.declare(str, "]})>*+】!#")
_FORMAT_1_OPENERS = cython.declare(str, "[{(<*+")
_REPLY_PREFIXES = cython.declare(tuple, ("re", "fw", "fwd", "aw", "wg", "sv", "tr", "rv"))
_LONGEST_TAG = cython.declare(Py_ssize_t, 40)
_MOST_TAGS = cython.declare(Py_ssize_t, 10)


def untagged(subject: str) -> str:
    """Remove the tags at the start, between the "Re:"s of a thread, and at the end."""
    prefixes = ""
    for _ in range(_MOST_TAGS):
        head = subject[:_LONGEST_TAG]
        end = _bracketed_end(head, _OPENERS, False) or _bare_end(head)
        if not end:
            colon: Py_ssize_t = head.find(":", 0, len("fwd:"))
            if colon < 0 or head[:colon].lower() not in _REPLY_PREFIXES:
                break
            end = _after(head, colon, " :")
            prefixes += head[:end]
        subject = subject[end:]
    if subject.endswith("]"):
        before, bracket, tag = subject.rpartition("[")
        if bracket and len(tag) < _LONGEST_TAG and _is_tag(tag, False):
            subject = before.rstrip()
    return prefixes + subject


def untagged_in_format_1(subject: str) -> str:
    for _ in range(_MOST_TAGS):
        end = _bracketed_end(subject[:_LONGEST_TAG], _FORMAT_1_OPENERS, True)
        if not end:
            break
        subject = subject[end:]
    return subject.removeprefix("SPAM: ")


@cython.cfunc
def _bracketed_end(head: str, openers: str, in_format_1: bint) -> Py_ssize_t:
    """Return where the text goes on after a tag in brackets at its start, or 0."""
    if not head or head[0] not in openers:
        return 0
    closer: str = _CLOSERS[openers.find(head[0])]
    start = _after(head, 0, head[0])
    end: Py_ssize_t = head.find(closer, start)
    if end < 0 or not _is_tag(head[start:end], in_format_1):
        return 0
    return _after(head, _after(head, end, closer), " :" if in_format_1 else " :-")


@cython.cfunc
def _bare_end(head: str) -> Py_ssize_t:
    """The same for "EXT:", "External Email:" and "EXTERNAL - ". "Spam: a history" has no tag."""
    end: Py_ssize_t = head.find(":")
    if end < 0:
        end = head.find(" - ")
    if end < len("EXT") or not (head[:end].isupper() or head.startswith("Extern")):
        return 0
    return _after(head, end, " :-") if _is_tag(head[:end], False) else 0


@cython.cfunc
def _after(text: str, at: Py_ssize_t, skipped: str) -> Py_ssize_t:
    while at < len(text) and text[at] in skipped:
        at += 1
    return at


@cython.cfunc
def _is_tag(tag: str, in_format_1: bint) -> bint:
    words = set("".join([letter if letter.isalpha() else " " for letter in tag.lower()]).split())
    words -= _FORMAT_1_QUALIFIERS if in_format_1 else _QUALIFIERS
    if in_format_1:
        return len(words) == 1 and words <= _FORMAT_1_WORDS
    return len(words) > 0 and words <= _WORDS
