from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from server.helpers import SPAM, inserted, mail, newsletter, text
from waiting import eventually

from hamsift.filter import Filter


@pytest.fixture
def users(tmp_path):
    return tmp_path / "deep" / "users"


def verdict(server, user):
    return server.http(f"/v1/classify?user={user}", {"text": text("spam", 99)})[1]["verdict"]


def test_a_users_model_is_a_layer_from_its_first_lesson(serve, users):
    def scores(user):
        mails = newsletter(99), mail("ham", 99, body="review patch draft"), SPAM
        return [server.http(f"/v1/classify?user={user}", raw)[1]["score"] for raw in mails]

    server = serve("--users", users, "--allow-teaching")
    before = scores("ann")
    server.http("/v1/learn?user=ann&label=spam", newsletter(0))
    assert scores("Ann")[0] > before[0] and scores("bob") == scores("") == before
    for issue in range(1, 25):
        server.spamd("TELL", newsletter(issue), "User: ann", "Message-class: spam", "Set: local")
    later = newsletter(99)
    assert b"Spam: True" in server.spamd("CHECK", later, "User: ann")
    assert b"Spam: True" in server.spamd("CHECK", SPAM, "User: ann")
    # The milter can mark a mail only once, so several recipients get the site's verdict.
    assert "X-Spam-Flag" in inserted(server.milter(later, "Ann+news@mail.example"))
    assert "X-Spam-Flag" not in inserted(
        server.milter(later, "ann@mail.example", "bob@mail.example")
    )
    status = server.http("/v1/status?user=ann")[1]
    assert (status["spam"], status["user"]["spam"], status["user"]["ham"]) == (150, 25, 0)


def test_a_users_file_that_a_command_has_taught_counts_as_much(serve, users):
    server = serve("--users", users)
    users.mkdir(parents=True)
    with Filter(users / "ann.db") as alone:
        alone.learn_many((newsletter(issue), "spam") for issue in range(25))
    eventually(lambda: b"Spam: True" in server.spamd("CHECK", newsletter(99), "User: ann"))


def test_a_lesson_names_its_teacher(serve, users, model):
    server = serve("--users", users, "--allow-teaching")
    server.spamd("TELL", SPAM, "User: site:ann", "Message-class: ham", "Set: local")
    assert not users.exists()
    serve().http("/v1/learn?label=spam&user=bob%1B", mail("spam", 1001), token=True)
    with Filter(model) as site:
        assert {teacher["by"] for teacher in site.teachers()} == {None, "ann", "bob%1B"}


def test_one_command_undoes_a_users_lessons_in_both_models(serve, users, model, hamsift):
    server = serve("--users", users, "--allow-teaching")
    for user, raw in [("site:ann", SPAM), ("ann", mail("spam", 1001)), ("bob", SPAM)]:
        server.spamd("TELL", raw, f"User: {user}", "Message-class: ham", "Set: local")
    undone = hamsift("forget", "--by", "Ann", "--model", model, "--users", users)
    assert undone.stdout == b"2 forgotten\n"


def test_an_unreadable_folder_falls_back_to_the_site(serve, users):
    # The tests may run as root, who can read anything but a name that is too long.
    server = serve("--users", users.parents[1] / ("x" * 300))
    assert b"Spam: True" in server.spamd("CHECK", SPAM, "User: ann")
    assert "cannot read the folder" in server.log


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
