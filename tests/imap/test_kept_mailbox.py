"""Real mail, in a mailbox where some spam was read and the provider junked some good mail."""

from collections import Counter

from imap import kept_mailbox

from hamsift.sources import records


def test_most_new_spam_is_moved_and_hardly_any_good_mail(new_account, corpus):
    index = corpus("spamassassin") / "spamassassin/index"
    pairs = [(record.content, record.label) for record in records(str(index))]
    moved, came = Counter(), Counter()
    for seed in range(2):
        account = new_account("Junk")
        for label, counts in kept_mailbox.trial(account.user, account.run, pairs, seed).items():
            moved[label] += counts[0]
            came[label] += counts[1]
    assert moved["spam"] / came["spam"] >= 0.8
    assert moved["ham"] / came["ham"] <= 0.005
