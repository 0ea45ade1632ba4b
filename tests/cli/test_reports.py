"""`learn --attached` teaches the mails that users forward, and not the users."""

from hamsift import Filter

REPORT = b"From: maud@example.org\nContent-Type: multipart/mixed; boundary=r\n\n--r\n\nBlock it\n"


def report(*mails):
    return REPORT + b"".join(b"--r\nContent-Type: message/rfc822\n\n%s\n" % mail for mail in mails)


def test_the_lessons_are_the_originals(objects, save_mbox, spam):
    save_mbox("reports.mbox", [report(*spam[:2]), report(spam[2])])
    assert objects("learn", "--attached", "--spam", "reports.mbox")[0]["learned"] == 3
    with Filter("model.db") as filter:
        assert all(filter.forget(mail) for mail in spam[:3])


def test_a_report_with_nothing_attached_is_no_lesson(hamsift, save_mbox, spam):
    save_mbox("reports.mbox", [report(spam[0]), report()])
    result = hamsift("learn", "--attached", "--spam", "reports.mbox")
    assert result.returncode == 3
    assert b"1 learned" in result.stdout
    assert b"no mail is attached" in result.stderr
