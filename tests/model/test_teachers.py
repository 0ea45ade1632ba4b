"""Teachers who are wrong or one-sided. benchmarks/accuracy.py does the same on real mail."""

import random
from itertools import accumulate
from statistics import fmean

import pytest

from hamsift import Filter
from hamsift.engine.lessons import lesson_id

OTHER = {"ham": "spam", "spam": "ham"}
BOTH = pytest.mark.parametrize("label", OTHER)
RANKS = range(1, 3000)
ZIPF = list(accumulate(1 / rank for rank in RANKS))


def texts(label, count, seed=0):
    """Each word comes from a shared vocabulary, or less often from the class's own."""
    draw = random.Random(f"{label} {seed}")
    stems = ["common", "common", label]
    return [
        " ".join(
            draw.choice(stems) + "".join(chr(97 + int(digit)) for digit in str(rank))
            for rank in draw.choices(RANKS, cum_weights=ZIPF, k=draw.randint(20, 50))
        )
        for _ in range(count)
    ]


def lessons(**counts):
    return [(text, label) for label, count in counts.items() for text in texts(label, count)]


def taught(pairs, **settings):
    model = Filter(":memory:", **settings)
    model.learn_many(pairs)
    return model


TEST = {label: texts(label, 300, seed=1) for label in OTHER}


def marked(model, label):
    return fmean(it.label == "spam" for it in model.classify_many(TEST[label]))


def assert_sound(model):
    assert marked(model, "ham") <= 0.005
    assert marked(model, "spam") >= 0.9


def log(seed):
    draw = random.Random(seed).randrange
    return "\n".join(f"sshd {draw(10**6)} commonb failed u{draw(10**6)}" for _ in range(6000))


def reports(count):
    return [f"Backup {n} is finished: {n * 37 % 1000} files were copied." for n in range(count)]


@pytest.fixture
def model():
    with taught(lessons(ham=500, spam=500)) as model:
        yield model


@pytest.mark.parametrize("wrong", [{"ham": 0.03, "spam": 0.03}, {"ham": 0, "spam": 0.1}])
def test_wrong_labels_are_withstood_named_and_counted(wrong):
    draw, pairs = random.Random(0), lessons(ham=600, spam=600)
    slips = {text for text, label in pairs if draw.random() < wrong[label]}
    with taught((text, OTHER[label] if text in slips else label) for text, label in pairs) as model:
        assert_sound(model)
        named = {it["id"] for it in model.list_lessons(doubtful=True)}
        found = named & {lesson_id(text) for text in slips}
        assert len(found) >= 0.9 * max(len(slips), len(named))
        share = model.scorer().health()["wrong_share"]
    assert share == pytest.approx(len(slips) / len(pairs), rel=0.25)


@BOTH
def test_a_run_of_wrong_lessons_does_no_harm_at_any_moment(model, label):
    for number, text in enumerate(texts(OTHER[label], 40, seed=2)):
        model.learn(text, label)
        if number % 5 == 4:
            assert_sound(model)


@BOTH
def test_huge_lessons_do_not_tip_the_balance(model, label):
    for seed in range(4):
        model.learn(log(seed), label)
        assert_sound(model)
    model.refit()
    assert_sound(model)
    assert (model.classify(log(0)).score > 0) == (label == "spam")


@BOTH
def test_nor_does_one_in_a_small_model(label):
    with taught(lessons(ham=50, spam=50)) as model:
        model.learn(log(0), label)
        assert marked(model, "ham") <= 0.01
        assert fmean(it.score > 0 for it in model.classify_many(TEST["spam"])) >= 0.8


@BOTH
def test_forgetting_most_of_a_class_spares_good_mail_at_every_moment(label):
    with taught(lessons(**{label: 120, OTHER[label]: 900})) as model:
        for number, text in enumerate(texts(label, 100)):
            model.forget(text)
            if number % 10 == 9:
                assert marked(model, "ham") <= 0.01


@BOTH
@pytest.mark.parametrize(("real", "copies"), [(10, 300), (0, 30)])
def test_near_copies_do_not_pass_for_a_well_taught_class(label, real, copies):
    pairs = lessons(**{label: real, OTHER[label]: 200}) + [(it, label) for it in reports(copies)]
    with taught(pairs) as model:
        assert marked(model, "ham") <= 0.01
        assert model.scorer().health()["narrow_ham"] == (label == "ham" and not real)
        assert (model.classify(reports(copies + 1)[-1]).score > 0) == (label == "spam")


@BOTH
def test_nothing_is_spam_until_ten_of_each_class_are_taught(label):
    with taught(lessons(**{label: 9, OTHER[label]: 30})) as model:
        everything = " ".join(texts("spam", 30))
        assert model.classify(everything).label == "unsure"
        model.learn(texts(label, 10)[-1], label)
        assert model.classify(everything).label == "spam"


def test_relabelling_there_and_back_changes_no_verdict(model):
    before = [it.label for it in model.classify_many(TEST["spam"])]
    for label in ("ham", "spam"):
        model.learn(texts("spam", 1)[0], label)
    assert [it.label for it in model.classify_many(TEST["spam"])] == before


def test_a_new_kind_of_spam_that_was_surely_ham_is_caught_after_a_few_lessons(model):
    [pitch] = texts("ham", 1, seed=3)
    copies = [f"{pitch} pay invoice {n} to our new account" for n in range(7)]
    assert model.classify(copies[-1]).probability < 0.001
    for copy in copies[:-1]:
        model.learn(copy, "spam")
    assert model.classify(copies[-1]).label == "spam"
    model.refit()
    assert model.classify(copies[-1]).label == "spam"
    assert_sound(model)


def test_a_users_taste_is_believed_and_spares_their_other_mail():
    posts = [f"{it} sent to the knitting list, see knitting.example" for it in texts("ham", 150, 4)]
    known = lessons(ham=500, spam=500) + [(post, "ham") for post in posts[50:]]
    with taught(known) as site, Filter(":memory:", base=site) as user:
        for post in posts[:25]:
            user.learn(post, "spam")
        assert fmean(it.label == "spam" for it in user.classify_many(posts[25:50])) >= 0.7
        assert {it.label for it in site.classify_many(posts[25:50])} == {"ham"}
        assert {it["belief"] for it in user.list_lessons()} == {1}
        assert_sound(user)


@pytest.mark.parametrize(
    ("shape", "least"), [("{spam} {ham}", 0.7), ("{ham} {spam}", 0.7), ("{ham} {spam} {ham2}", 0.4)]
)
def test_spam_beside_harmless_text_is_caught_and_explained_by_its_window(model, shape, least):
    harmless = [" ".join(texts("ham", 2, seed)) for seed in range(10, 111)]
    padded = [
        shape.format(spam=" ".join(TEST["spam"][2 * n : 2 * n + 2]), ham=ham, ham2=harmless[n + 1])
        for n, ham in enumerate(harmless[:100])
    ]
    assert fmean(it.label == "spam" for it in model.classify_many(padded)) >= least
    assert "spam" not in {it.label for it in model.classify_many(harmless)}
    for text in padded[:20]:
        found = model.explain(text)
        total = found.bias + sum(item.contribution for item in found.evidence)
        assert total == pytest.approx(found.score) == model.classify(text).score


def threads(count, seed):
    """Good mail on 20 topics that are new to the model."""
    topics = [" ".join(f"topic{chr(97 + n)}{chr(97 + k)}" for k in range(12)) for n in range(20)]
    return [f"{text} {topics[n % 20]}" for n, text in enumerate(texts("ham", count, seed))]


def test_one_teacher_who_junks_whole_threads_costs_the_others_no_good_mail(model):
    model.learn_many(((text, "spam") for text in threads(200, seed=5)), by="carl")
    assert "spam" not in {it.label for it in model.classify_many(threads(100, seed=6))}
    assert len(list(model.list_lessons(by="carl", doubtful=True))) >= 190
    assert_sound(model)


def test_one_teacher_who_reports_many_copies_of_a_new_spam_is_believed(model):
    [pitch] = texts("ham", 1, seed=3)
    copies = [f"{pitch} pay invoice {n} to our new account" for n in range(61)]
    model.learn_many(((copy, "spam") for copy in copies[:-1]), by="ann")
    assert model.classify(copies[-1]).label == "spam"


def test_one_teacher_who_reports_spam_that_was_narrowly_missed_is_believed(model):
    pairs = zip(texts("ham", 300, seed=7), texts("other", 300), strict=True)
    missed = [f"{' '.join(ham.split()[:9])} {other}" for ham, other in pairs]
    missed = [text for text in missed if -6 < model.classify(text).score < -2]
    model.learn_many(((text, "spam") for text in missed[:60]), by="ann")
    assert fmean(it.label == "spam" for it in model.classify_many(missed[60:])) >= 0.8
