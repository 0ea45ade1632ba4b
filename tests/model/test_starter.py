import os
import re
import runpy
from pathlib import Path
from statistics import fmean

import pytest

from hamsift import Filter, ModelError, starter, words
from hamsift.model.blend import Blend
from hamsift.model.parameters import STARTER_GONE_AT
from hamsift.model.scoring import raw_score
from hamsift.sources import records

SCAM = "Congratulations! You have won a $1,000,000 prize. Click here to claim your reward now!"
NOTE = "Are we still on for lunch tomorrow? I can bring the notes from the meeting."
README = "You have WON a cash prize! Call now to claim your free reward"
FOOTER = "Quillfeather zine collective: xylograph bulletin, Vexford chapter, kerning subcommittee"


def mail(text, headers=""):
    return f"From: desk@example.com\n{headers}Subject: hi\n\n{text}\n".encode()


@pytest.mark.parametrize("wrap", [str, lambda text: f"Subject: hello\n\n{text}\n".encode()])
def test_the_default_model_works_untaught_and_writes_nothing(wrap, private_home):
    with Filter() as model:
        assert [model.classify(wrap(text)).label for text in (SCAM, NOTE)] == ["spam", "ham"]
        assert model.classify(wrap(README)).label == "spam"
        assert model.explain(SCAM).starter_share == 1
    assert not list(private_home.iterdir())


@pytest.mark.parametrize("body", ["", "ok", "Thanks!", "See you at 6."])
def test_a_terse_good_mail_is_not_spam(body):
    mail = f"From: desk@example.com\nSubject: Lunch tomorrow\n\n{body}\n"
    with Filter() as model:
        assert model.classify(mail.encode()).label != "spam"


@pytest.mark.parametrize("wrap", [str, mail])
@pytest.mark.parametrize(
    "text",
    [
        "Sua fatura já está disponível. Clique aqui para consultar o valor e o vencimento.",
        "Biz daha yeni geldik köyden, yarın akşam görüşürüz",
        "Ihre Bestellung wurde versandt. Klicken Sie hier, um Ihre Sendung zu verfolgen.",
        "ご注文の商品を発送いたしました。詳しくはこちらをご確認ください。",
        "Check out my channel please, I make gaming videos and I need subscribers",
        "Like this comment if you are still watching, and sub to me",
        "FREE!",
    ],
)
def test_it_is_unsure_of_what_is_unlike_all_that_it_learned(wrap, text):
    with Filter() as model:
        assert model.classify(wrap(text)).label == "unsure"


def test_it_is_slower_to_mark_mail_that_may_have_been_subscribed_to():
    words = SCAM.split()
    texts = [" ".join([*words[:length], NOTE]) for length in range(len(words))]
    texts += [" ".join([SCAM, *NOTE.split()[:length]]) for length in range(len(NOTE.split()))]
    bulk = "List-Unsubscribe: <https://shop.example/leave>\n"
    with Filter() as model:
        plain, subscribed = (
            {text for text in texts if model.classify(mail(text, headers)).label == "spam"}
            for headers in ("", bulk)
        )
    assert set() < subscribed < plain


@pytest.mark.parametrize("word", ["redacted", "hxxps"])
def test_what_was_done_to_a_corpus_is_no_evidence(word):
    with Filter() as model:
        assert model.classify(word).score == 0


def test_it_reads_no_headers_and_no_markup():
    headers = "Received: from a.example by b.example\nContent-Type: text/html\n"
    with Filter() as model:
        marked_up = model.classify(mail(f'<table><td style="color: red">{NOTE}', headers))
        assert marked_up.score == pytest.approx(model.classify(mail(NOTE)).score)


def test_it_lists_its_strongest_words():
    with Filter() as model:
        found = words.strongest(model.scorer(), [SCAM, NOTE], 20)
    assert {("prize", "spam"), ("meeting", "ham")} <= {(it.word, it.label) for it in found}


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


@pytest.mark.parametrize("label", ["spam", "ham"])
def test_it_remembers_a_lesson_that_it_would_have_been_unsure_of(label):
    with Filter() as model:
        assert model.classify(FOOTER).label == "unsure"
        model.learn(FOOTER, label)
        assert model.classify(FOOTER).label == label


@pytest.mark.parametrize("label", ["spam", "ham"])
def test_a_few_lessons_do_not_make_a_verdict_of_their_footer(label):
    with Filter() as model:
        for number in range(15):
            model.learn(mail(f"Number {number} of {number * 37}\n{FOOTER}"), label)
            assert model.classify(mail(f"Any news on this one?\n{FOOTER}")).label == "unsure"


def test_the_lessons_decide_first_and_it_speaks_where_they_are_unsure():
    with Filter() as model, Filter(starter=False) as bare:
        for number in range(30):
            model.learn(f"kazandınız {number}a {number}b hemen {number}c tıklayın", "spam")
            model.learn(f"yarın {number}d {number}e akşam {number}f görüşürüz", "ham")
        taught = "kazandınız hemen tıklayın"
        assert model.classify(taught) == bare.classify(taught)
        assert [it.classify(SCAM).label for it in (model, bare)] == ["spam", "unsure"]
        for explanation in map(model.explain, (taught, SCAM)):
            total = explanation.bias + sum(item.contribution for item in explanation.evidence)
            assert total == pytest.approx(explanation.score)


def test_where_it_contradicts_the_lessons_the_verdict_is_unsure():
    def page(text):
        headers = "Content-Type: text/html\nUser-Agent: Bulk Post Pro for Windows\n"
        return mail(f'<table><tr><td align="left"><font size="2"><b>{text}', headers)

    with Filter() as model, Filter(starter=False) as bare:
        for number in range(30):
            model.learn(page(f"We can {number}a {number}b {number}c {number}d"), "spam")
            model.learn(mail(f"yarın {number}e akşam {number}f {number}g"), "ham")
        assert [it.classify(page(NOTE)).label for it in (model, bare)] == ["unsure", "spam"]


def test_a_heap_of_spam_alone_does_not_turn_good_mail_into_spam():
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


@pytest.mark.parametrize(
    ("archive", "path"),
    [
        ("modern-mail", "modern-mail/bounces/index"),
        ("modern-list", "modern-list/index"),
        ("world-texts", "world-texts/ng-sms.jsonl"),
        ("world-texts", "world-texts/tr-sms.jsonl"),
    ],
)
def test_it_spares_the_ham_of_corpora_that_it_never_saw(corpus, archive, path):
    ham = [it.content for it in records(str(corpus(archive) / path)) if it.label == "ham"]
    with Filter() as model:
        labels = [verdict.label for verdict in model.classify_many(ham)]
    assert labels.count("spam") < 0.01 * len(labels)


def test_it_is_what_its_script_builds(corpus, tmp_path):
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/build_starter.py"))
    examples = []
    for source in script["CORPORA"]:
        archive = re.match(r"[a-z-]+", source.path)[0]
        examples += script["examples_of"](corpus(archive), source)
    built = tmp_path / "starter.bin"
    built.write_bytes(script["build"](examples))
    # Another machine's logarithms may round a few weights otherwise, so the bytes may differ.
    new, shipped = (Blend([starter.load(path).scaled()]) for path in (str(built), starter.PATH))
    gap = fmean(abs(raw_score(new, it.vector) - raw_score(shipped, it.vector)) for it in examples)
    assert gap < 0.02, "run scripts/build_starter.py"
