"""Sender rules in the store: they last, travel, and reach running servers."""

import gzip
import time
from pathlib import Path

import pytest
from senders.mail import lessons, mail, sent
from waiting import eventually

from hamsift import Filter, InputError

ANN, BOB, CY = "ann@work.example", "bob@far.example", "cy@far.example"


def rules(model):
    return [model.classify(mail(sender), user="me").rule for sender in (ANN, BOB, CY)]


def fill(model):
    model.senders.allow(ANN)
    model.senders.block(BOB, "me")
    model.senders.learn_sent(sent(CY, "Message-ID: <secret@home>"), "me")
    return [f"allow {ANN}", f"block {BOB}", "correspondent"]


def test_a_running_server_follows_every_change(location):
    with Filter(location, create=True) as server, Filter(location) as admin:
        server.watch()
        expected = fill(admin)
        eventually(lambda: rules(server) == expected)
        admin.learn_many(lessons())
        admin.senders.remove(CY, "me")
        admin.senders.block(ANN)
        eventually(lambda: rules(server) == [f"block {ANN}", f"block {BOB}", None])
        server.senders.remove(BOB, "me")
        assert rules(server)[1] is None
        admin.check()


@pytest.mark.parametrize("has_lessons", [False, True])
def test_rules_travel_in_exports_and_merges(new_location, tmp_path, has_lessons):
    source, export = new_location(), tmp_path / "export.gz"
    with Filter(source) as model:
        expected, listed = fill(model), model.senders.list()
        model.export(export)
    for bring, what in ((Filter.import_, export), (Filter.merge, source)):
        with Filter(new_location(), create=True) as model:
            model.learn_many(lessons() if has_lessons else [])
            bring(model, what)
            assert (rules(model), model.senders.list()) == (expected, listed)


def test_a_users_layer_follows_the_sites_rules_and_never_changes_them_by_a_merge(new_location):
    with Filter(source := new_location()) as other:
        other.senders.block(ANN)
    with Filter(new_location()) as site, Filter(new_location(), base=site) as layer:
        expected = fill(layer)
        layer.merge(source)
        assert rules(layer) == rules(site) == expected


def test_a_restored_backup_takes_later_rules_away_from_a_running_server(location, tmp_path):
    with Filter(location) as server, Filter(location) as admin:
        expected = fill(admin)
        admin.export(tmp_path / "export.gz")
        admin.senders.block(CY, "me")
        server.watch()
        assert rules(server) != expected
        admin.import_(tmp_path / "export.gz", replace=True)
        eventually(lambda: rules(server) == expected)


def test_in_a_merge_the_later_rule_wins(new_location):
    with Filter(new_location()) as one, Filter(source := new_location()) as other:
        one.senders.block(BOB)
        other.senders.allow(ANN)
        time.sleep(0.002)
        one.senders.block(ANN)
        other.senders.allow(BOB)
        one.merge(source)
        assert rules(one) == [f"block {ANN}", f"allow {BOB}", None]


def test_a_damaged_rule_in_an_export_changes_nothing(tmp_path):
    export = tmp_path / "export.gz"
    with Filter(":memory:") as model:
        fill(model)
        model.export(export)
    text = gzip.decompress(export.read_bytes())
    for good, bad in ((b'"block"', b'"maybe"'), (b"bob@", b"bob\\u001b@"), (b'"me"', b"7")):
        export.write_bytes(gzip.compress(text.replace(good, bad)))
        with Filter(":memory:") as model:
            with pytest.raises(InputError, match="damaged"):
                model.import_(export)
            assert model.senders.list() == []


def test_sent_mail_is_kept_as_hashes(path):
    with Filter(path) as model:
        fill(model)
    stored = b"".join(map(Path.read_bytes, path.parent.iterdir()))
    assert ANN.encode() in stored
    assert not any(text in stored for text in (CY.encode(), b"secret", b"me@home"))


def test_odd_senders_and_users_get_their_verdict(location):
    with Filter(location) as model:
        model.senders.block("@far.example")
    for odd in ("\0", "'", "%s?", "\udcff"):
        with Filter(location) as model:
            message = mail("aXb@far.example").replace(b"X", odd.encode(errors="surrogateescape"))
            assert model.classify(message, user=f"a{odd}b").rule == "block @far.example"
