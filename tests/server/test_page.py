"""The web page, in headless Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright
from server.helpers import SPAM, mail, text

from hamsift.filter import Filter

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MARKUP = '<img src="/x" onerror="document.title=1"><script>document.title=1</script><b>prize</b>'

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(program):
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser, serve):
    context = browser.new_context()
    faults, requests = [], []

    def open_page(*options, token=True):
        server, page = serve(*options), context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        home = f"http://{server.addresses['http']}/"
        page.on("request", lambda request: requests.append(request.url.removeprefix(home)))
        page.goto(server.announced.split()[-1] if token else home)
        return page

    yield open_page
    context.close()
    assert not faults
    assert all(path.startswith(("v1/", "#")) for path in requests if path)


def check(page, message):
    page.get_by_label("Message", exact=True).fill(message)
    page.get_by_role("button", name="Check").click()


def drop(page, raw):
    make = (
        "text => { const d = new DataTransfer(); d.items.add(new File([text], 'a.eml')); return d }"
    )
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(make, raw.decode())})


def test_words_are_coloured_by_their_evidence(visit):
    page = visit()
    check(page, "Claim your PRIZE, winner, after the meeting")
    expect(page.locator("#text")).to_have_text("Claim your PRIZE, winner, after the meeting")
    expect(page.locator("#text mark.spam")).to_contain_text(["Claim", "PRIZE", "winner"])
    expect(page.locator("#text mark.ham")).to_contain_text(["meeting"])
    expect(page.locator("#counts")).to_contain_text("150 spam and 150 good")
    assert "token" not in page.url


def test_markup_stays_text(visit):
    page = visit()
    check(page, MARKUP)
    expect(page.locator("#text")).to_have_text(MARKUP)
    drop(page, f"Subject: {MARKUP}\nContent-Type: text/html\n\n<h1>Cash</h1>{MARKUP}".encode())
    expect(page.locator("#subject")).to_have_text(MARKUP)
    expect(page.locator("#text")).to_contain_text("Cash")
    assert page.locator("main img, main script, main h1, #reading b").count() == 0
    assert page.title() == "hamsift"


def test_undo_restores_each_earlier_label(visit, model):
    page = visit()
    check(page, SPAM.decode())
    with Filter(model) as stored:
        for button, said, label in [
            ("This is spam", "Learned as spam.", "spam"),
            ("This is spam", "Already known as spam.", "spam"),
            ("This is not spam", "Learned as not spam.", "ham"),
            ("Undo", "Undone: it is spam again.", "spam"),
            ("Undo", "Undone.", None),
        ]:
            page.get_by_role("button", name=button).click()
            expect(page.locator("#lesson")).to_have_text(said)
            assert stored.label_of(SPAM) == label
        expect(page.locator("#undo")).to_be_hidden()

        drop(page, taught := mail("ham", 1))
        expect(page.locator("#verdict")).to_have_text("Not spam")
        page.click("#teach-spam")
        expect(page.locator("#counts")).to_contain_text("151 spam and 149 good")
        page.click("#undo")
        expect(page.locator("#counts")).to_contain_text("150 spam and 150 good")
        assert stored.label_of(taught) == "ham"


def test_without_the_token_it_judges_but_does_not_teach(visit):
    page = visit(token=False)
    check(page, text("spam", 1))
    expect(page.locator("#verdict")).to_have_text("Spam")
    expect(page.locator("#teach-spam")).to_be_disabled()
    expect(page.locator("#lesson")).to_contain_text("open the link")


def test_where_all_needs_the_token_the_link_is_enough(visit):
    expect(visit("--require-token", token=False).get_by_role("alert")).to_contain_text("link")
    page = visit("--require-token")
    page.reload()
    expect(page.locator("#counts")).to_contain_text("150 spam")


def test_a_mail_saved_as_text_is_still_a_mail(visit):
    page = visit()
    page.set_input_files("#file", {"name": "a.txt", "mimeType": "text/plain", "buffer": SPAM})
    expect(page.locator("#text")).to_have_text(text("spam", 1000))


def test_it_fits_a_phone(visit):
    page = visit()
    page.set_viewport_size({"width": 320, "height": 640})
    page.set_input_files("#file", {"name": "n" * 200, "mimeType": "", "buffer": SPAM + b"w" * 500})
    expect(page.locator("#verdict")).to_have_text("Spam")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
