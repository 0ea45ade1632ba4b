"""A trial on a mailbox as people keep it, mistakes and all. The benchmark uses it too."""

import random
import re

READ = 1200
READ_SPAM = 15  # of those
IN_JUNK = 60
FALSE_POSITIVES = 3
MOST_NEW = 1000  # of each kind


def trial(user, run, pairs, seed, read_spam=READ_SPAM):
    """`run()` filters the account. Returns, for "spam" and "ham", how many moved and how many came.

    The labelled mail is dealt at random, and none of the new mail has been a lesson.
    """
    chance = random.Random(seed)
    mail = {"spam": [], "ham": []}
    for raw, label in chance.sample(pairs, len(pairs)):
        mail[label].append(re.sub(rb"\AFrom .*\n", b"", raw))

    def deliver(label, count, folder="INBOX", **details):
        dealt, mail[label] = mail[label][:count], mail[label][count:]
        for raw in dealt:
            user.plant(raw, folder, **details)
        return len(dealt)

    def in_junk():
        return user.app.select_folder("Junk", readonly=True)[b"EXISTS"]

    deliver("ham", READ - read_spam, read=True, days_ago=30)
    deliver("spam", read_spam, read=True, days_ago=30)
    deliver("spam", IN_JUNK, "Junk", days_ago=10)
    run()
    for _ in range(FALSE_POSITIVES):
        deliver("ham", 1, "Junk")
        run()
    results = {}
    for label in mail:
        before = in_junk()
        came = deliver(label, MOST_NEW)
        run()
        results[label] = (in_junk() - before, came)
    return results
