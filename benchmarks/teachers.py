"""The sections of accuracy.py in which a teacher is wrong, one-sided or has their own taste."""

import random
from statistics import fmean

import evasions
from measuring import examples, halves, judged, means, read, show, taught

from hamsift import Filter
from hamsift.evaluation.examples import WEIGHTED, example
from hamsift.evaluation.metrics import Outcomes
from hamsift.store.lesson import Lesson

LABELS = ("ham", "spam")
SMALL_DRAWS = 6
SMALL_TEST_MESSAGES = 1500
LOG_LINES = 2400  # about 220 KB
LISTS = ("rpm-zzzlist", "razor-users", "spamassassin-talk", "ilug.linux.ie", "fork.xent.com")
SITE_LESSONS = 3500
JUNKED = 25


def lessons(items, spam=None):
    return [Lesson(it.identity, it.spam if spam is None else spam, it.tokens) for it in items]


def model_of(*parts, **settings):
    model = Filter(":memory:", **settings)
    model.learn_lessons([lesson for part in parts for lesson in part])
    return model


def shuffled(path, seed=0):
    unique = list({it.identity: it for it in examples(path)}.values())
    return random.Random(seed).sample(unique, len(unique))


def rates(model, test):
    """The percentages of ham marked spam and of spam caught."""
    outcomes = Outcomes.of([it.spam for it in test], [model.judge(it.tokens) for it in test])
    marked = outcomes.verdicts == "spam"
    return [100 * fmean(marked[outcomes.spam == spam]) for spam in (False, True)]


def worst(moments):
    marked, caught = zip(*moments, strict=True)
    return max(marked), min(caught)


def machine_made(path, number, subject, text):
    """A mail or a bare text, as the corpus has."""
    if isinstance(read(path)[0].content, str):
        content = f"Subject: {subject}\n{text}"
    else:
        head = f"From: root@example.org\nSubject: {subject}\nMessage-ID: <{number}@example.org>"
        content = f"{head}\n\n{text}\n".encode()
    return example("", content, "ham", WEIGHTED)


def log(path, number):
    draw = random.Random(number).randrange
    lines = (
        f"Mar {draw(30)} {draw(24):02}:{draw(60):02}:{draw(60):02} host sshd[{draw(65000)}]: "
        f"Failed password for u{draw(10**5)} from 10.{draw(256)}.{draw(256)}.{draw(256)} "
        f"id {draw(16**8):x}"
        for _ in range(LOG_LINES)
    )
    return machine_made(path, number, "logwatch", "\n".join(lines))


def reports(path, count):
    draw = random.Random(0).randrange
    texts = (
        f"Backup of /var/lib finished at 03:{draw(60):02}.\n{draw(10**5)} files copied, "
        f"{draw(10**4)} MB written to the archive server, 0 errors.\nDisk usage is {draw(100)}%."
        for _ in range(count)
    )
    return [machine_made(path, n, "Cron <root@host> backup", it) for n, it in enumerate(texts)]


def large_models(corpora, root):
    """Learn a random 60%, then bad lessons one by one. The worst moment of each run."""
    show("", "ham marked%", "caught%")
    for name, path in corpora.items():
        corpus = shuffled(path)
        cut = len(corpus) * 3 // 5
        for spam, label in enumerate(LABELS):
            wrong = [it for it in corpus[cut:] if it.spam != spam][:40]
            test = [it for it in corpus[cut:] if it not in wrong]
            logs = [log(path, number) for number in range(10)]
            for kind, bad in (("40 wrong", wrong), ("10 logs", logs)):
                with model_of(lessons(corpus[:cut])) as model:
                    moments = []
                    for lesson in lessons(bad, bool(spam)):
                        model.learn_lessons([lesson])
                        moments.append(rates(model, test))
                show(f"{name}, {kind}, {label}", *worst(moments))


def one_log(path, own, other, spam):
    with model_of(lessons(own[:50] + other[:50])) as model:
        model.learn_lessons(lessons([log(path, 0)], spam))
        yield model


def most_forgotten(path, own, other, spam):
    with model_of(lessons(own[:120] + other[:1000])) as model:
        for number, it in enumerate(own[:100]):
            model.forget_id(it.identity.hex())
            if number % 10 == 9:
                yield model


def mostly_reports(path, own, other, spam):
    with model_of(lessons(own[:10] + other[:200]), lessons(reports(path, 300), spam)) as model:
        yield model


def only_reports(path, own, other, spam):
    with model_of(lessons(other[:200]), lessons(reports(path, 30), spam)) as model:
        yield model


def three_lessons(path, own, other, spam):
    with model_of(lessons(own[:3] + other[:300])) as model:
        yield model


def small_models(corpora, root):
    """One class is taught badly. Each draw's worst moment: their mean, and the worst of them."""
    show("", "ham marked%", "worst draw", "draws over 1%", "caught%")
    for teaching in (one_log, most_forgotten, mostly_reports, only_reports, three_lessons):
        for spam, label in enumerate(LABELS):
            draws = []
            for path in corpora.values():
                for seed in range(SMALL_DRAWS):
                    corpus = shuffled(path, seed)
                    test, rest = corpus[:SMALL_TEST_MESSAGES], corpus[SMALL_TEST_MESSAGES:]
                    own, other = ([it for it in rest if it.spam == c] for c in (spam, not spam))
                    models = teaching(path, own, other, bool(spam))
                    draws.append(worst([rates(model, test) for model in models]))
            marked, caught = means(draws)
            over = f"{sum(it[0] > 1 for it in draws)} of {len(draws)}"
            show(f"{teaching.__name__}, {label}", marked, worst(draws)[0], over, caught)


def there_and_back(corpora, root):
    """Relabel a known message and relabel it back, for 20 of them. Verdicts of 300 that change."""
    show("", "mean", "most")
    for name, path in corpora.items():
        train, test = halves(path)
        with taught(train) as model:
            changes = []
            for content, label in train[:20]:
                before = judged(model, test[:300]).verdicts
                model.learn(content, LABELS[label == "ham"])
                model.learn(content, label)
                changes.append(int((judged(model, test[:300]).verdicts != before).sum()))
        show(name, fmean(changes), max(changes))


def new_kind(corpora, root):
    """Teach near copies of a clear ham as spam. After how many is the next one caught?"""
    show("", "its score", "lessons")
    for name, path in corpora.items():
        train, test = halves(path)
        with taught(train) as model:
            hams = [content for content, label in test if label == "ham"]
            hams.sort(key=lambda content: -model.classify(content).score)
            for place in (0.1, 0.3, 0.5):
                original = hams[int(place * len(hams))]
                copies = [evasions.near_copy(original, seed) for seed in range(13)]
                score, count = model.classify(copies[-1]).score, 0
                while count < 12 and model.classify(copies[-1]).label != "spam":
                    model.learn(copies[count], "spam")
                    count += 1
                show(name, score, count if count < 12 else "12 or more")
                model.forget_many(copies)


def doubtful(corpora, root):
    """Teach everything with 2% of the labels wrong. Which lessons are called doubtful?"""
    show("", "wrong", "found%", "truly wrong%", "wrong%", "estimated%")
    for name, path in corpora.items():
        corpus = shuffled(path)
        wrong = {it.identity.hex() for it in corpus[::50]}
        as_taught = [it._replace(spam=it.spam != (it.identity.hex() in wrong)) for it in corpus]
        with model_of(lessons(as_taught)) as model:
            named = {it["id"] for it in model.list_lessons(doubtful=True)}
            estimate = model.scorer().health()["wrong_share"]
        shares = (len(named & wrong) / len(it) for it in (wrong, named))
        show(name, len(wrong), *(100 * it for it in (*shares, len(wrong) / len(corpus), estimate)))


def junked_inbox(corpora, root):
    """Learn the first mails, then the next 200 hams as one teacher's spam. Verdicts on the rest."""
    show("lessons", "ham marked%", "before", "caught%", "before")
    corpus = examples(root / "spamassassin/index")
    for start in (1000, 2000, 3000, 4000):
        inbox = [it for it in corpus[start:] if not it.spam][:200]
        later = [it for it in corpus[start:] if it not in inbox][:1000]
        with model_of(lessons(corpus[:start])) as model:
            before = rates(model, later)
            for lesson in lessons(inbox, True):
                model.learn_lessons([lesson], by="carl")
            show(start, *side_by_side(rates(model, later), before))


def user_taste(corpora, root):
    """A user junks the next 25 mails of a list that the site knows as ham. Verdicts on the rest."""
    show("", "list as spam%", "ham marked%", "at the site", "caught%", "at the site")
    path = root / "spamassassin/index"
    corpus = list(zip(examples(path), read(path), strict=True))
    with model_of(lessons(it for it, _ in corpus[:SITE_LESSONS])) as site:
        for name in LISTS:
            later = [(it, name.encode() in mail.content) for it, mail in corpus[SITE_LESSONS:]]
            posts = [it for it, is_on_list in later if is_on_list and not it.spam]
            others = [it for it, is_on_list in later if not is_on_list]
            with Filter(":memory:", base=site) as user:
                for lesson in lessons(posts[:JUNKED], True):
                    user.learn_lessons([lesson])
                junked = fmean(user.judge(it.tokens).label == "spam" for it in posts[JUNKED:])
                show(name, 100 * junked, *side_by_side(rates(user, others), rates(site, others)))


def side_by_side(figures, others):
    return [figure for pair in zip(figures, others, strict=True) for figure in pair]


SECTIONS = large_models, small_models, there_and_back, new_kind, doubtful, junked_inbox, user_taste
