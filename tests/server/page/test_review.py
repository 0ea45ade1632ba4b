"""The Review and Health views."""

import time

import pytest
from playwright.sync_api import expect
from server.helpers import mail
from server.page.actions import MARKUP, fits_its_width, in_each_setup, press

from hamsift.engine.lessons import make_lesson
from hamsift.filter import Filter
from hamsift.server.history import DAY, History, Judged
from hamsift.verdict import Verdict

SCORES = {"spam": 6.0, "unsure": 0.0, "ham": -6.0}


def judged(seed, verdict, subject, user="ann@mail.example", age=0):
    lesson = make_lesson(mail("spam", seed), "spam")
    return Judged(
        time.time() - age, "milter", (user,), f"s{seed}@far.example", subject, lesson.identity,
        Verdict(verdict, SCORES[verdict]), [("prize", "body", 1.5)], lesson.vector,
    )  # fmt: skip


@pytest.fixture
def history(tmp_path):
    """Sixty old hams, and today three unsure mails and a spam."""
    made = History(tmp_path / "history.db")
    old = [judged(seed, "ham", f"Old {seed}", age=3 * DAY) for seed in range(600, 660)]
    unsure = [judged(seed, "unsure", f"Maybe {seed}") for seed in (703, 702, 701)]
    made.write([*old, *unsure, judged(800, "spam", "Große Chance", "bob@mail.example")])
    return made


@pytest.fixture
def view(visit, history):
    def open_view(name, *options, **choices):
        page = visit("--history", history.path, *options, **choices)
        page.get_by_role("link", name=name).click()
        return page

    return open_view


def subjects(page):
    return expect(page.locator("#entries h3"))


def row(page, text):
    return page.locator("#entries > li, .items > li").filter(has_text=text, visible=True)


@in_each_setup
def test_verdicts_are_paged_searched_and_chosen_by_day(view):
    page = view("Review")
    subjects(page).to_have_count(50)
    expect(row(page, "Große Chance")).to_contain_text('"prize" +1.50')
    press(page, "Show older verdicts")
    subjects(page).to_have_count(64)
    expect(page.locator("#older")).to_be_hidden()
    for search, found in [("GRÖ", []), ("GROSSE", ["Große Chance"]), ("s702@", ["Maybe 702"])]:
        page.get_by_label("Search").fill(search)
        subjects(page).to_have_text(found)
    page.get_by_label("Search").fill("")
    page.get_by_role("button", name="1 spam, 3 unsure, 0 not spam, 0 corrections").click()
    subjects(page).to_have_count(4)
    page.get_by_label("User", exact=True).fill("bob")
    press(page, "Switch")
    subjects(page).to_have_text(["Große Chance"])


@in_each_setup
def test_unsure_mail_is_worked_through_by_keyboard(view, stored):
    page, labels = (
        view("Review"),
        lambda: [stored.label_of(mail("spam", n)) for n in (701, 702, 703)],
    )
    page.get_by_role("radio", name="Unsure").check()
    subjects(page).to_have_text(["Maybe 701", "Maybe 702", "Maybe 703"])
    page.keyboard.type("jsn")
    expect(row(page, "Maybe 701")).to_contain_text("Taught as spam")
    expect(row(page, "Maybe 702")).to_contain_text("Taught as not spam")
    expect(row(page, "Maybe 703")).to_be_focused()
    expect(page.get_by_role("button", name="2 corrections")).to_be_visible()
    assert labels() == ["spam", "ham", None]

    page.keyboard.type("u")
    expect(row(page, "Maybe 702")).not_to_contain_text("Taught")
    page.keyboard.type("/snau")  # in the search box, keys are only letters
    subjects(page).to_have_count(0)
    page.get_by_label("Search").fill("")
    subjects(page).to_have_text(["Maybe 702", "Maybe 703"])
    assert labels() == ["spam", None, None]


def test_a_held_key_teaches_one_mail(view, stored):
    page = view("Review")
    row(page, "Maybe 701").focus()
    for _ in range(5):
        page.keyboard.down("s")
    expect(row(page, "Maybe 701")).to_contain_text("Taught as spam")
    expect(row(page, "Maybe 702")).to_be_focused()
    assert stored.lessons == (150, 151)


@in_each_setup
def test_a_sender_is_allowed_with_a_click_and_listed(view, stored):
    stored.senders.block("s800@far.example", "bob@mail.example")
    page, rules = (
        view("Review"),
        lambda: [(it["action"], it["user"]) for it in stored.senders.list()],
    )
    press(row(page, "Große"), "Allow sender")
    expect(row(page, "Große")).to_contain_text("Allowed for bob@mail.example.")
    assert rules() == [("allow", "bob@mail.example")]
    press(row(page, "Große"), "Undo")
    expect(row(page, "Große")).not_to_contain_text("Allowed")
    assert rules() == [("block", "bob@mail.example")]

    page.get_by_role("link", name="Health").click()
    press(row(page, "Blocked for bob@mail.example"), "Remove")
    expect(page.locator("#senders")).to_contain_text("No sender")
    for pattern in ("no address", "@Far.Example"):
        page.get_by_label("Address or @domain").fill(pattern)
        press(page, "Allow")
        expect(page.get_by_role("alert")).to_contain_text("is not one address")
    expect(row(page, "@far.example")).to_contain_text("Allowed for everyone")
    assert rules() == [("allow", None)]


@in_each_setup
def test_wrong_lessons_are_found_and_their_teacher_is_undone(view, stored):
    stored.learn_many([(mail("spam", seed), "ham") for seed in (1, 701, 900, 901)], by="carl")
    stored.refit()
    page = view("Health")
    expect(page.locator("#doubtful > li")).to_have_count(4)
    press(row(page, "Maybe 701"), "It is spam")
    expect(row(page, "Maybe 701")).to_contain_text("Now spam")
    press(row(page, make_lesson(mail("spam", 900), "ham").identity.hex()[:12]), "Forget")
    expect(page.locator("#teachers")).to_contain_text("0 spam and 2 good")

    press(page.locator("#teachers li", has_text="carl"), "Undo…")
    expect(page.locator("#undo-preview")).to_contain_text("forgets 1 lesson, and gives 1 ")
    assert stored.label_of(mail("spam", 1)) == "ham"
    press(page, "Take them back")
    expect(page.locator("#teachers")).not_to_contain_text("carl")
    labels = [stored.label_of(mail("spam", seed)) for seed in (1, 701, 900, 901)]
    assert labels == ["spam", "spam", None, None]


def test_a_users_review_teaches_their_own_model(view, stored, tmp_path):
    page = view("Review", "--users", tmp_path / "users", query="?user=bob")
    expect(page.locator("#taught-model")).to_have_text("Corrections teach bob’s model.")
    press(row(page, "Große"), "Not spam")
    expect(page.locator("#counts")).to_contain_text("bob’s model has 0 spam and 1 good")
    with Filter(tmp_path / "users/bob.db") as own:
        assert (own.label_of(mail("spam", 800)), stored.lessons) == ("ham", (150, 150))
    page.get_by_label("User", exact=True).focus()
    expect(page.locator("#users option")).to_have_text(["bob"])


def test_it_needs_the_token_even_where_anyone_may_teach(view):
    page = view("Review", "--allow-teaching", token=False)
    expect(page.locator("#review")).to_contain_text("open the link")
    subjects(page).to_have_count(0)
    page.get_by_role("link", name="Health").click()
    expect(page.locator("#advice")).to_contain_text("open the link")


def test_all_mail_text_stays_text_and_fits_a_phone(view, history, stored):
    odd = judged(900, "spam", MARKUP + "w" * 100, MARKUP)
    history.write([odd._replace(sender=MARKUP, evidence=[(MARKUP, "other", 2)])])
    stored.learn(mail("spam", 900), "ham", by=MARKUP)
    page = view("Review")
    page.set_viewport_size({"width": 320, "height": 640})
    for name, shown in (("Review", "#entries"), ("Health", "#teachers")):
        page.get_by_role("link", name=name).click()
        expect(page.locator(shown)).to_contain_text(MARKUP)
        assert page.locator("main :is(img, script)").count() == 0 and fits_its_width(page)
    assert page.title() == "hamsift"
