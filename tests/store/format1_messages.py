"""The made-up messages that hamsift 0.1.0 learned, in one batch, for tests/fixtures/format1."""

from store.samples import label, text


def mail(number, subject=b"Note"):
    return b"From: sender%d@%s.example\nSubject: %s\nMessage-ID: <%d@example.org>\n\n%s\n" % (
        number % 3,
        label(number).encode(),
        subject,
        number,
        text(number).encode(),
    )


# Their subjects declare no charset, so their identities rested on a guess.
GUESSED = [
    mail(100, "Réunion reportée à demain, désolé".encode("cp1252")),
    mail(101, "Выиграйте ценный приз сегодня".encode("cp1251")),
    mail(103, "今すぐ無料で登録してください".encode("shift_jis")),
]
LESSONS = [
    *((text(number), label(number)) for number in range(24)),
    *((mail(number), label(number)) for number in range(24, 48)),
    *zip(GUESSED, ["ham", "spam", "spam"], strict=True),
]
# These came one at a time afterwards, and are still in the journal.
LATER = [(text(48), "ham"), (mail(49), "spam")]
