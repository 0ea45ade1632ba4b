import os
import runpy
from pathlib import Path

import pytest

from hamsift import Filter, ModelError, starter
from hamsift.model.parameters import STARTER_GONE_AT

SCAM = "Congratulations! You have won a $1,000,000 prize. Click here to claim your reward now!"
NOTE = "Are we still on for lunch tomorrow? I can bring the notes from the meeting."


@pytest.mark.parametrize("wrap", [str, lambda text: f"Subject: hello\n\n{text}\n".encode()])
def test_the_default_model_works_untaught_and_writes_nothing(wrap, private_home):
    with Filter() as model:
        assert [model.classify(wrap(text)).label for text in (SCAM, NOTE)] == ["spam", "ham"]
        assert model.explain(SCAM).starter_share == 1
    assert not list(private_home.iterdir())


@pytest.mark.parametrize("body", ["", "ok", "Thanks!", "See you at 6."])
def test_a_terse_good_mail_is_not_spam(body):
    mail = f"From: desk@example.com\nSubject: Lunch tomorrow\n\n{body}\n"
    with Filter() as model:
        assert model.classify(mail.encode()).label != "spam"


def test_no_other_model_leans_on_it(tmp_path):
    for model in Filter(":memory:"), Filter(starter=False), Filter(tmp_path / "a", create=True):
        with model:
            assert model.classify(SCAM).label == "unsure"
    with pytest.raises(ModelError, match="no model"):
        Filter(tmp_path / "missing").classify(SCAM)


def test_one_lesson_overrules_it():
    text = "Free entry! Claim your prize at the allotment society's raffle"
    with Filter() as model:
        assert model.classify(text).score > 0
        model.learn(text, "ham")
        explanation = model.explain(text)
        assert model.classify(SCAM).label == "spam"
    assert explanation.score < 0
    total = explanation.bias + sum(item.contribution for item in explanation.evidence)
    assert total == pytest.approx(explanation.score)


def test_a_heap_of_spam_alone_does_not_turn_good_mail_into_spam():
    def mail(text):
        return f"From: desk@example.com\nTo: reader@example.org\nSubject: hi\n\n{text}\n".encode()

    with Filter() as model:
        model.learn_many((mail(f"We can bring you offer {n} tomorrow"), "spam") for n in range(500))
        assert model.classify(mail(NOTE)).label != "spam"


def test_it_fades_to_nothing():
    shares = []
    with Filter() as model, Filter(starter=False) as bare:
        for start in range(0, STARTER_GONE_AT, 100):
            numbers = range(start, start + 100)
            model.learn_many((f"{label} {n}", label) for n in numbers for label in ("spam", "ham"))
            shares.append(model.status()["starter_share"])
        assert model.classify(SCAM) == bare.classify(SCAM)
    assert shares == [0.25, 0]


def test_it_is_small():
    assert os.path.getsize(starter.PATH) <= 2_000_000


def test_it_is_what_its_script_builds(corpus):
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/build_starter.py"))
    archives = ["spamassassin", "enron", "enron", "enron", "sms"]
    paths = [corpus(name) / path for name, path in zip(archives, script["SOURCES"], strict=True)]
    built, shipped = script["build"](paths), Path(starter.PATH).read_bytes()
    assert built == shipped, "run scripts/build_starter.py"
