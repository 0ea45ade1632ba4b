from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from server.helpers import SPAM, inserted, mail, text

from hamsift.server.models import ENOUGH_LESSONS

OPPOSITE = {"spam": "ham", "ham": "spam"}


@pytest.fixture
def users(tmp_path):
    return tmp_path / "deep" / "users"


def verdict(server, user):
    return server.http(f"/v1/classify?user={user}", {"text": text("spam", 99)})[1]["verdict"]


def test_a_users_model_takes_over_once_taught_enough(serve, users):
    server = serve("--users", users, "--allow-teaching")
    *first, last = [
        {"text": text(kind, seed), "label": label}
        for seed in range(ENOUGH_LESSONS)
        for kind, label in OPPOSITE.items()
    ]
    server.http("/v1/learn?user=ann", first)
    assert verdict(server, "ann") == "spam"
    own = {"spam": ENOUGH_LESSONS - 1, "ham": ENOUGH_LESSONS, "needed": ENOUGH_LESSONS}
    assert server.http("/v1/status?user=ann")[1]["user"] == own
    server.http("/v1/learn?user=ann", last)
    assert [verdict(server, user) for user in ("ann", "Ann", "bob", "")] == ["ham"] * 2 + [
        "spam"
    ] * 2
    assert b"Spam: False" in server.spamd("CHECK", SPAM, "User: ann")
    assert "X-Spam-Flag" in inserted(server.milter(SPAM))
    assert server.http("/v1/status")[1]["spam"] == 150


def test_only_a_lesson_makes_a_model(serve, users):
    server = serve("--users", users, "--allow-teaching")
    assert verdict(server, "ann") == "spam"
    assert server.http("/v1/forget?user=ann", mail("spam", 1))[1] == {"forgotten": 0}
    assert server.http("/v1/status?user=ann")[1]["spam"] == 150
    assert not users.exists()
    assert b"DidSet" in server.spamd("TELL", SPAM, "User: ann", "Message-class: ham", "Set: local")
    assert (users / "ann.db").stat().st_mode & 0o777 == 0o600


def test_no_name_leaves_the_folder(serve, users, tmp_path):
    server = serve("--users", users)
    names = ["..", "../up", "../../model", f"{tmp_path}/root", "a\0b", "a\\b", "%2e%2e", "~", "é"]
    for name in names:
        path = f"/v1/learn?label=ham&user={quote(name, safe='')}"
        assert server.http(path, SPAM, token=True)[1]["learned"] == 1
    assert len(list(users.glob("*.db"))) == len(names)
    assert {path.parent for path in tmp_path.rglob("*.db")} == {tmp_path, users}
    assert server.http("/v1/status")[1]["ham"] == 150
    assert server.http(f"/v1/learn?label=ham&user={'x' * 300}", SPAM, token=True)[0] == 400
    assert verdict(server, "x" * 300) == "spam"


def test_open_models_are_bounded_and_lose_nothing(serve, users):
    server = serve("--users", users, before="limits.OPEN_USER_MODELS = 2")

    def teach(number):
        return server.http(
            f"/v1/learn?label=ham&user=u{number % 6}", mail("ham", number), token=True
        )

    with ThreadPoolExecutor(8) as threads:
        assert {status for status, _ in threads.map(teach, range(24))} == {200}
    assert "hamsift_open_user_models 2.0" in server.http("/metrics")[1]
    assert {server.http(f"/v1/status?user=u{n}")[1]["user"]["ham"] for n in range(6)} == {4}


def test_a_broken_users_model_falls_back_to_the_sites(serve, users):
    users.mkdir(parents=True)
    (users / "ann.db").write_text("not a model " * 100)
    server = serve("--users", users)
    assert verdict(server, "ann") == "spam"
    assert server.http("/v1/learn?label=ham&user=ann", SPAM, token=True)[0] == 503
