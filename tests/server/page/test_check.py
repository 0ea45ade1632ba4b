"""The Check view."""

import contextlib
import io
import sqlite3
import zipfile

import psycopg
import pytest
from playwright.sync_api import expect
from server.helpers import HAM, SPAM, mail, text
from server.page.actions import MARKUP, check, drop, fits_its_width, in_each_setup, press

from hamsift.filter import Filter


@contextlib.contextmanager
def locked(model):
    """As by another writer."""
    if str(model).startswith("postgresql:"):
        with psycopg.connect(model) as other:
            tables = other.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
            other.execute(f"LOCK {', '.join(name for [name] in tables)} IN EXCLUSIVE MODE")
            yield
    else:
        with contextlib.closing(sqlite3.connect(model)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield


def docx():
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", "<document>Win a prize</document>")
    return saved.getvalue()


def test_words_are_coloured_and_reasons_are_plain(visit):
    page = visit()
    check(page, "Claim your PRIZE, winner, after the meeting")
    expect(page.locator("#text")).to_have_text("Claim your PRIZE, winner, after the meeting")
    expect(page.locator("#text mark.spam")).to_contain_text(["Claim", "PRIZE", "winner"])
    expect(page.locator("#text mark.ham")).to_contain_text(["meeting"])
    expect(page.locator("#for-spam li", has_text="prize")).to_have_count(1)
    expect(page.locator("#for-ham .word")).to_contain_text(['"meeting"'])
    expect(page.locator("#counts")).to_contain_text("150 spam and 150 good")
    assert "token" not in page.url


def test_text_is_shown_as_it_was_written(visit):
    page = visit()
    check(page, MARKUP)
    expect(page.locator("#text")).to_have_text(MARKUP)
    html = f"Subject: {MARKUP}\nContent-Type: text/html\n\n<h1>Cash</h1>{MARKUP}".encode()
    drop(page, {MARKUP: html, "b.eml": HAM})
    expect(page.locator("#subject")).to_have_text(MARKUP)
    expect(page.locator("#text")).to_contain_text("Cash")
    assert page.locator("main :is(img, script, h1), #reading b, #messages b").count() == 0
    assert page.title() == "hamsift"

    for charset, words in [("iso-8859-1", "Grüße aus Köln"), ("gb2312", "免费发票")]:
        check(page, f"Subject: {words}\nContent-Type: text/plain; charset={charset}\n\n{words}")
        expect(page.locator("#subject")).to_have_text(words)
        expect(page.locator("#text")).to_have_text(words)

    check(page, "Hello there!\nשלום לכולם!\nمرحبا بكم!")
    expect(page.locator("#text p")).to_have_count(3)
    directions = "lines => lines.map(line => getComputedStyle(line).direction)"
    assert page.locator("#text p").evaluate_all(directions) == ["ltr", "rtl", "rtl"]


@in_each_setup
def test_each_mail_of_an_mbox_has_its_own_verdict_and_lesson(visit, stored):
    page = visit()
    mails = [HAM, *(mail("spam", seed) for seed in range(500, 549))]
    envelope = b"From someone Mon Jun  1 10:00:00 2026\r\n"
    drop(page, {"junk.mbox": b"".join(envelope + it + b"\r\n" for it in mails)})
    expect(page.locator("#opened-title")).to_have_text("50 messages: 49 spam, 1 not spam")
    expect(page.locator("#verdict")).to_have_text("Not spam")
    page.locator("#messages button").first.press("ArrowDown")
    expect(page.locator("#text")).to_have_text(text("spam", 500))
    press(page, "This is spam")
    expect(page.locator("#lesson")).to_have_text("Learned as spam.")
    assert [stored.label_of(it) for it in mails[:3]] == [None, "spam", None]
    assert stored.lessons == (150, 151)


@in_each_setup
def test_what_is_no_message_is_refused_in_a_sentence(visit, tmp_path):
    page = visit(before="limits.MESSAGE_BYTES = 2 * 1024 * 1024")
    refusal = page.locator("#placeholder")
    press(page, "Check")
    expect(refusal).to_contain_text("The box is empty.")
    for name, data, said in [
        ("a.pdf", b"%PDF-1.7\n1 0 obj", "a PDF document"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a PNG image"),
        ("a.docx", docx(), "Not "),
        ("a.eml", b"", "The file is empty."),
        ("b.eml", SPAM + bytes(3_000_000), "limit of 2 MB"),
    ]:
        page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": data})
        expect(refusal).to_contain_text(f"{name}: ")
        expect(refusal).to_contain_text(said)
        expect(page.locator("#result")).to_be_hidden()

    folder = {"x": 300, "y": 200, "data": {"items": [], "files": [str(tmp_path)]}}
    folder["data"]["dragOperationsMask"] = 1
    mouse = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", folder | {"type": step})
    expect(refusal).to_contain_text("This is a folder.")

    no_text = b"From: ann@far.example\nTo: bob@mail.example\n\n"
    drop(page, {"a.pdf": b"%PDF-1.7\n", "a.eml": no_text, "b.txt": SPAM, "c": HAM})
    expect(page.locator("#opened-title")).to_contain_text("3 messages")
    expect(page.locator("#messages .badge").first).to_have_text("Not read")
    expect(page.locator("#notes")).to_contain_text("This message has no text")
    page.locator("#messages button", has_text="b.txt").click()
    expect(page.locator("#text")).to_have_text(text("spam", 1000))


@in_each_setup
def test_a_lesson_that_waits_is_only_for_the_message_that_was_on_show(visit, model, stored):
    page, first, second = visit(), text("spam", 1), text("ham", 1)
    check(page, first)
    with locked(model):
        press(page, "This is spam")
        expect(page.locator(".busy")).to_contain_text(first[:20])
        check(page, second)
        expect(page.locator("#text")).to_have_text(second)
        page.click("#teach-spam", force=True)
    expect(page.locator("#notices")).to_contain_text("Learned as spam.")
    expect(page.locator("#teach-spam")).to_be_enabled()
    expect(page.locator("#lesson")).to_be_empty()
    expect(page.locator("#undo")).to_be_hidden()
    assert (stored.label_of(first), stored.label_of(second)) == ("spam", None)


@in_each_setup
def test_a_refused_lesson_stays_in_sight(visit, model):
    page = visit(before="limits.SERVER_LOCK_WAIT_SECONDS = 1")
    check(page, text("spam", 1))
    with locked(model):
        press(page, "This is spam")
        check(page, text("ham", 1))
        expect(page.get_by_role("alert")).to_contain_text("as spam failed.")
    check(page, text("ham", 2))
    expect(page.locator("#text")).to_have_text(text("ham", 2))
    expect(page.get_by_role("alert")).to_be_in_viewport()
    press(page, "Dismiss")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_an_edit_makes_the_verdict_out_of_date(visit):
    page = visit()
    check(page, text("spam", 1))
    expect(page.locator("#teach-spam")).to_be_enabled()
    page.locator("#message").press("x")
    expect(page.locator("#stale")).to_be_visible()
    expect(page.locator("#teach-spam")).to_be_disabled()
    page.locator("#message").press("Backspace")
    expect(page.locator("#teach-spam")).to_be_enabled()


@in_each_setup
def test_a_lesson_is_undone_a_step_at_a_time_or_forgotten_later(visit, stored):
    page, said = visit(), lambda words: expect(page.locator("#lesson")).to_contain_text(words)
    check(page, SPAM.decode())
    for button, words, label in [
        ("This is spam", "Learned as spam.", "spam"),
        ("This is spam", "Already known as spam.", "spam"),
        ("This is not spam", "Learned as not spam.", "ham"),
    ]:
        press(page, button)
        said(words)
        assert stored.label_of(SPAM) == label

    page.locator("#undo").hover()
    for click_count in (1, 2):  # a double click, with a server that is quicker than the hand
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        said("Undone: it is spam again.")
    page.locator("#undo").press("Enter")
    said("Undone.")
    expect(page.locator("#lesson")).to_be_focused()
    assert stored.label_of(SPAM) is None

    press(page, "This is spam")
    said("Learned as spam.")
    press(page, "Check")
    said("This message is a lesson: the site’s model knows it as spam.")
    press(page, "Forget this lesson")
    said("Forgotten.")
    assert stored.lessons == (150, 150)


def test_it_says_why_a_lesson_left_its_message_unsure(visit, tmp_path):
    page = visit(model=tmp_path / "new.db")
    check(page, text("spam", 1))
    press(page, "This is spam")
    expect(page.locator("#lesson")).to_contain_text(
        "still “Unsure”, because the model is not ready"
    )


def test_it_says_why_a_lone_lesson_did_not_move_a_sure_model(visit):
    page = visit()
    check(page, SPAM.decode())
    press(page, "This is not spam")
    expect(page.locator("#lesson")).to_contain_text("because the model doubts a lone lesson")


def test_a_users_model_is_named_counted_and_chosen(visit, stored, tmp_path):
    page = visit("--users", tmp_path / "users", query="?user=ann+news@mail.example")
    expect(page.get_by_label("User", exact=True)).to_have_value("ann+news@mail.example")
    page.get_by_label("User", exact=True).fill("bob")
    press(page, "Switch")
    expect(page.locator("#counts")).to_have_text("bob’s model has 0 spam and 0 good messages")
    check(page, SPAM.decode())
    press(page, "This is spam")
    expect(page.locator("#counts")).to_have_text("bob’s model has 1 spam and 0 good messages")
    with Filter(tmp_path / "users/bob.db") as own:
        assert (own.label_of(SPAM), stored.label_of(SPAM)) == ("spam", None)
    page.go_back()
    expect(page.locator("#counts")).to_contain_text("ann+news@mail.example’s model has 0 spam")


@pytest.mark.parametrize(
    ("choices", "said"),
    [({"token": False}, "open the link"), ({"query": "?user=ann"}, "without --users")],
)
def test_it_judges_but_does_not_teach_without_the_token_or_the_users_model(visit, choices, said):
    page = visit(**choices)
    check(page, text("spam", 1))
    expect(page.locator("#verdict")).to_have_text("Spam")
    expect(page.locator("#teach-spam")).to_be_disabled()
    expect(page.locator("#lesson")).to_contain_text(said)


@in_each_setup
def test_an_old_link_says_that_it_has_expired_and_a_new_one_works(visit, serve, setup):
    page = visit()
    check(page, text("spam", 1))
    expect(page.locator("#teach-spam")).to_be_visible()  # or the verdict may never arrive
    expect(page.locator("#teach-spam")).to_be_enabled()
    page.server.stop()
    options = [] if setup == "sqlite" else ["--require-token"]
    restarted = serve(*options, http=page.server.addresses["http"])
    press(page, "This is spam")
    expect(page.locator("#access")).to_contain_text("This link has expired")
    expect(page.locator("#teach-spam")).to_be_disabled()

    page.goto("about:blank")
    page.goto(f"{page.home}#token={page.server.token}")
    expect(page.locator("#access")).to_contain_text("This link has expired")
    page.goto(f"{page.home}#token={restarted.token}")
    expect(page.locator("#access")).to_be_hidden()
    page.reload()
    expect(page.locator("#counts")).to_contain_text("150 spam")


def test_where_all_needs_the_token_it_asks_for_the_link(visit):
    expect(visit("--require-token", token=False).get_by_role("alert")).to_contain_text("the link")


def test_it_fits_a_phone(visit):
    page = visit()
    page.set_viewport_size({"width": 320, "height": 640})
    drop(page, {"n" * 200: SPAM + b"w" * 500, "b.eml": HAM})
    expect(page.locator("#verdict")).to_have_text("Spam")
    assert fits_its_width(page)
