import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from server.helpers import Server
from store.postgresql import PASSWORD
from store.samples import eventually, label, pairs, scores, taught, text

from hamsift import Filter, HamsiftError, ModelError


@pytest.fixture
def url(postgres):
    return postgres.new_database()


def test_the_same_lessons_give_the_same_scores_as_in_a_file(url, path):
    with Filter(url) as shared, Filter(path) as local:
        for model in (shared, local):
            model.learn_many(pairs(2500))
            model.learn_many(pairs(2500, 2600))
            model.learn(text(1), "ham")
            model.forget(text(2))
        assert scores(shared) == scores(local)


def test_models_and_other_tables_share_a_database(url):
    with psycopg.connect(url, autocommit=True) as other:
        other.execute("CREATE TABLE state (name TEXT); CREATE SCHEMA second")
        second = taught(f"{url}?options=-csearch_path%3Dsecond", 4)
        with Filter(taught(url, 10)) as one, Filter(second) as two:
            assert (one.lessons, two.lessons) == ((5, 5), (2, 2))
        assert other.execute("SELECT * FROM state").fetchall() == []


def test_a_password_may_be_typed_as_it_is(postgres, url):
    place = taught(url, 4).partition("@")[2]
    encoded = url.partition("ann:")[2].partition("@")[0]
    for typed in (
        f"postgres://ann:{PASSWORD}@{place}",
        f"postgres://ann@{place}?password={encoded}",
    ):
        with Filter(typed) as model:
            assert model.status()["model"] == f"postgresql://ann@{place}"


@pytest.mark.parametrize(
    "form",
    [
        *(
            f"postgresql://ann:hush{odd}hush@PLACE/a"
            for odd in ["", *"@/?#%:&[ \n\0é\udce9", "?a="]
        ),
        *(f"postgresql://PLACE/a?user=ann&password=hush{odd}hush" for odd in ["", *"@&=%/"]),
        "postgresql://PLACE?user=ann&password=hush@hush",
        "postgresql://ann@PLACE/a?pass%77ord=hush&sslpassword=hush",
        "postgresql://ann@PLACE/a?Password=hush",
        "postgresql://ann:hush/a",
        "postgresql://ann:hush@PLACE/a?nonsense=1",
        "postgresql+psycopg://ann:hush@PLACE/a",
        "postgresql:/ann:hush@PLACE/a",
        "dbname=a password=hush",
        "host=127.0.0.1 PASSWORD = hush",
        *(f"postgresql://ann@PLACE/a{odd}password=hush" for odd in ["&", ";", " ", "%3F", "#"]),
        "postgresql://ann@PLACE/a?sslmode=disable?password=hush",
        "postgresql://ann@PLACE/a?sslmode=disable;password = hush",
        "postgresql://ann;password=hush@PLACE/a",
    ],
)
def test_no_error_has_the_password(postgres, form):
    location = form.replace("PLACE", f"127.0.0.1:{postgres.port}")
    with pytest.raises(HamsiftError) as caught, Filter(location) as model:
        model.status()
    assert "hush" not in "".join(traceback.format_exception(caught.value))
    assert "\n" not in str(caught.value)


def test_no_command_prints_the_password(url, hamsift, tmp_path):
    for status, *arguments in [
        (0, "learn", "--spam", "--text", "prize", "--model", url),
        (0, "status", "--check", "--model", url),
        (0, "merge", url, "--model", tmp_path / "copy.db"),
        (0, "filter", "--model", url + "gone"),
        (1, "classify", url),
        (1, "import", url, "--model", tmp_path / "copy.db"),
        (2, "status", f"--modle={url}"),
        (2, url),
        (2, "status", "host=127.0.0.1 password = hush"),
    ]:
        result = hamsift(*arguments)
        assert result.returncode == status, result.stderr
        assert b"hush" not in result.stdout + result.stderr


def test_a_dropped_connection_is_replaced_at_the_next_use(postgres, url):
    with Filter(taught(url, 4)) as model:
        model.status()
        postgres.crash()
        postgres.start()
        assert model.learn("hello", "ham") == "learned"


def test_a_hanging_server_stops_lessons_and_no_verdict(postgres, url):
    with Filter(taught(url, 60)) as model, ThreadPoolExecutor() as threads:
        model.watch()
        model.learn("connected", "ham")
        right = scores(model)
        with postgres.frozen():
            lesson = threads.submit(model.learn, "hello", "ham")
            while not lesson.done():
                assert scores(model) == scores(model.scorer()) == right
        assert isinstance(lesson.exception(), ModelError)
        assert model.learn("hello", "ham") == "learned"


def test_a_standby_is_followed_over_lasting_connections(postgres, url):
    taught(url, 40)
    with postgres.standby() as standby, Filter(url) as primary:
        copy = url.replace(f":{postgres.port}/", f":{standby.port}/")
        with Filter(copy) as follower, psycopg.connect(copy, autocommit=True) as onlooker:
            follower.watch()
            query = "SELECT pid FROM pg_stat_activity WHERE application_name = 'hamsift'"
            seen = set()
            for number in range(40, 46):
                primary.learn(text(number), label(number))
                eventually(lambda: scores(follower) == scores(primary))
                seen |= set(onlooker.execute(query))
            assert len(seen) == 3  # the first of them is idle
            with pytest.raises(ModelError, match=r"read-only|recovery"):
                follower.learn("hello", "ham")


@pytest.fixture
def servers(url, tmp_path):
    """They never look for lessons by the clock, so only notifications keep them up to date."""
    code = "import hamsift.store.postgres as it; it.RECHECK_SECONDS = 3600; import hamsift.__main__"
    command = [sys.executable, "-c", code, "serve", "--http=127.0.0.1:0", "--model", url]
    with ThreadPoolExecutor() as threads:
        started = list(threads.map(lambda n: Server(command, tmp_path / f"log{n}", 1), range(3)))
    yield started
    for server in started:
        server.stop()
        assert "hush" not in server.log
        assert "Traceback" not in server.log


def test_three_servers_share_lessons_and_outlast_the_database(postgres, url, servers):
    def teach(number):
        body = {"text": text(number)}
        return servers[number % 3].http(f"/v1/learn?label={label(number)}", body, token=True)

    def answers():
        return {server.http("/v1/classify", {"text": text(7)})[1]["score"] for server in servers}

    def agree():
        with Filter(url) as model:
            return answers() == {model.classify(text(7)).score}

    with ThreadPoolExecutor(9) as threads:
        assert {status for status, _ in threads.map(teach, range(300))} == {200}
    eventually(agree)
    postgres.crash()
    try:
        assert all(score > 0 for score in answers())
        for status, answer in map(teach, range(300, 303)):
            assert status == 503
            assert "cannot use the model" in str(answer)
            assert "hush" not in str(answer)
    finally:
        postgres.start()
    for number in range(300, 303):
        assert teach(number)[0] == 200
        eventually(agree)
    with Filter(url) as model:
        model.check()
        assert sum(model.lessons) == 303


def run_without(module, *arguments):
    code = f"import sys; sys.modules[{module!r}] = None; import hamsift.__main__"
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


def test_a_missing_driver_is_named(url):
    result = run_without("psycopg", "status", "--model", url)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "'postgres' extra" in result.stderr
