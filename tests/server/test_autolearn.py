import time

import pytest
from server.helpers import HAM, SPAM, mail
from waiting import eventually

from hamsift import limits
from hamsift.engine.lessons import make_lesson
from hamsift.filter import Filter
from hamsift.server.autolearn import Autolearner
from hamsift.server.history import DAY, History, Judged, Taught
from hamsift.verdict import Verdict


class Site:
    """A model, a history and users' own lessons, without a server."""

    def __init__(self, model, history):
        self.model, self.history, self.own = model, history, {}

    def judge(self, raw, label, *users, sender="", age=2 * DAY, rule=None, is_shadow=False):
        it = make_lesson(raw, "ham")
        who = "milter", users or ("ann",), sender, "Hello"
        verdict = Verdict(label, 0, rule)
        self.history.write(
            [Judged(time.time() - age, *who, it.identity, verdict, [], it.vector, is_shadow)]
        )

    def correct(self, raw, label, user):
        identity = make_lesson(raw, "ham").identity
        self.own[user, identity] = label
        self.history.write([Taught(identity, label, user)])

    def learn(self):
        """Gives the number of automatic lessons."""
        learner = Autolearner(self.history, self.model, lambda *key: self.own.get(key))
        while learner.learn_batch(time.time() - DAY) is not None:
            pass
        return sum(lesson["automatic"] for lesson in self.model.list_lessons())


@pytest.fixture
def site(model, tmp_path):
    with Filter(model) as opened:
        yield Site(opened, History(tmp_path / "history.db"))


def test_a_verdict_is_learned_once_it_is_old_enough(site):
    site.judge(SPAM, "spam", "ann", "bob")
    site.judge(HAM, "ham", age=DAY / 2)
    assert site.learn() == 1 and site.model.label_of(SPAM) == "spam"
    assert site.model.undo("autolearn")["forgotten"] == 1 and site.learn() == 0


def test_what_cannot_be_trusted_is_not_learned(site):
    site.judge(mail("ham", 1001), "unsure")
    site.judge(mail("ham", 1002), "ham", rule="allow @ham.example")
    site.judge(mail("ham", 1003), "ham", is_shadow=True)
    site.judge(mail("ham", 1004), "spam")  # which the site's model would not say
    site.judge(mail("ham", 1005), "ham")
    site.correct(mail("ham", 1005), None, "ann")
    assert site.learn() == 0


def test_a_persons_lesson_is_never_overruled(site):
    site.judge(SPAM, "spam")
    site.model.learn(SPAM, "ham", by="admin")
    assert site.learn() == 0 and site.model.label_of(SPAM) == "ham"


def test_a_users_own_correction_is_learned_under_their_name_however_late(site):
    site.judge(SPAM, "spam")
    site.learn()
    site.correct(SPAM, "ham", "ann")
    site.judge(HAM, "unsure")
    site.correct(HAM, "ham", "ann")
    assert site.learn() == 2 and site.model.label_of(SPAM) == site.model.label_of(HAM) == "ham"
    assert site.model.undo("ann") == {"forgotten": 1, "restored": 1}


def test_a_correction_that_is_disputed_or_undone_is_not_learned(site):
    site.judge(HAM, "ham", "ann", "bob")
    site.correct(HAM, "spam", "ann")
    site.judge(SPAM, "spam")
    site.correct(SPAM, "ham", "ann")
    site.own.popitem()
    assert site.learn() == 0


def test_what_a_command_has_taught_a_users_model_is_not_contradicted(site):
    site.judge(SPAM, "spam")
    site.own["ann", make_lesson(SPAM, "ham").identity] = "ham"
    assert site.learn() == 0


def test_a_users_taste_stays_in_their_own_model(site):
    for seed in range(2000, 2025):
        site.judge(mail("ham", seed), "ham")
        site.correct(mail("ham", seed), "spam", "ann")
    assert site.learn() == limits.AUTOMATIC_CONTRADICTIONS


def test_senders_users_and_the_model_are_bounded(site, monkeypatch):
    for name, most in {"PER_SENDER": 2, "PER_DOMAIN": 3, "PER_USER": 4}.items():
        monkeypatch.setattr(limits, f"AUTOMATIC_{name}", most)
    for seed in range(5):
        site.judge(mail("ham", 2000 + seed), "ham", sender="one@far.example")
    assert site.learn() == 2
    for seed in range(5):
        site.judge(mail("ham", 2010 + seed), "ham", sender=f"{seed}@far.example")
    assert site.learn() == 3
    for seed in range(5):
        site.judge(mail("ham", 2020 + seed), "unsure")
        site.correct(mail("ham", 2020 + seed), "ham", "ann")
    assert site.learn() == 7
    monkeypatch.setattr(limits, "AUTOMATIC_LESSONS", 5)
    site.judge(SPAM, "spam")
    assert site.learn() == 5 and site.model.lessons == (154, 151)


def test_a_server_learns_its_verdicts_and_its_users_corrections(serve, model, tmp_path):
    files = "--history", tmp_path / "history.db", "--users", tmp_path / "users"
    server = serve(*files, "--autolearn", "0s", "--allow-teaching")
    server.milter(SPAM, "ann@mail.example")
    server.spamd("CHECK", HAM, "User: ann")
    with Filter(model) as site:
        eventually(lambda: (site.label_of(SPAM), site.label_of(HAM)) == ("spam", "ham"))
        server.spamd("TELL", SPAM, "User: ann", "Message-class: ham", "Set: local")
        eventually(lambda: site.label_of(SPAM) == "ham")


@pytest.mark.parametrize("options", [["3d"], ["30d", "--history", "history.db"]])
def test_verdicts_need_a_history_to_wait_in(hamsift, options, tmp_path):
    refused = hamsift("serve", "--autolearn", *options, cwd=tmp_path, timeout=30)
    assert refused.returncode == 2 and b"history" in refused.stderr
