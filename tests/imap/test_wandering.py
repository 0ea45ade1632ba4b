"""A user who sorts mail at random, checked against a plain account of what should be learned."""

import random

import pytest
from imap.mail import ham

FOLDERS = ["INBOX", "Junk", "Archive", "Trash"]


@pytest.mark.parametrize("seed", range(2))
def test_the_last_crossing_of_junks_edge_is_the_lesson(new_account, seed):
    chance = random.Random(seed)
    account = new_account(*FOLDERS[1:])
    user = account.user
    places = {f"message {number}": "INBOX" for number in range(6)}
    for subject in places:
        user.receive(ham(subject))
    account.run()
    expected = dict.fromkeys(places)

    for _ in range(12):
        for subject in chance.sample(list(places), 3):
            source = places[subject]
            target = places[subject] = chance.choice([f for f in FOLDERS if f != source])
            user.copy(subject, source, target)
            if chance.random() < 0.5:
                account.run()  # in the middle of the move
            user.delete(subject, source)
            if target == "Junk":
                expected[subject] = "spam"
            elif target != "Trash" and expected[subject]:
                expected[subject] = "ham"
        if chance.random() < 0.4:
            user.renumber(chance.choice(FOLDERS))
        account.run()
        assert {subject: account.label(ham(subject)) for subject in places} == expected
        assert {s: folder for folder in FOLDERS for s in user.subjects(folder)} == places
