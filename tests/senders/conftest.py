import pytest
from senders.mail import lessons

from hamsift import Filter


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.db"


@pytest.fixture
def model(path):
    with Filter(path) as model:
        model.learn_many(lessons())
        yield model


@pytest.fixture
def rule(model, path):
    """The rule for a mail, which a whole model, a part of one and a copy must agree on."""

    def find(mail, user=None):
        with Filter(path) as fresh:
            verdict = fresh.classify(mail, user=user)
        assert verdict == model.classify(mail, user=user) == model.scorer(user).classify(mail)
        return verdict.rule

    return find
