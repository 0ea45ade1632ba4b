"""Turn the verdicts that users have had time to correct into lessons of the site's model.

Users teach only mistakes, so without this a model sees few lessons and almost no ham. These
lessons are *automatic*: the store lets none of them overrule a person's.
"""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Callable
from itertools import groupby

from hamsift import limits
from hamsift.filter import Filter
from hamsift.server.history import DAY, LEARNED, SKIPPED, History
from hamsift.store.lesson import Lesson

TEACHER = "autolearn"  # of the verdicts that nobody corrected
BATCH_MAILS = 200
QUOTA_SECONDS = 7 * DAY

# Every copy of the oldest mails that are due, since any of their recipients may have spoken.
_DUE = """
    SELECT number, id, time, user, sender, verdict, rule, taught, taught_by, mail FROM verdicts
    WHERE id IN (SELECT id FROM verdicts WHERE NOT settled AND time <= ? ORDER BY time LIMIT ?)
    ORDER BY id, number"""
_RECENTLY_LEARNED = f"""
    SELECT sender, taught_by FROM verdicts WHERE settled = {LEARNED} AND time > ?"""

Copies = list[sqlite3.Row]
# How a user has taught a message, known by its id, to a model of their own.
OwnLabel = Callable[[str, bytes], str | None]


class Autolearner:
    def __init__(self, history: History, site: Filter, own_label: OwnLabel) -> None:
        self._history = history
        self._site = site
        self._own_label = own_label

    def learn_batch(self, until: float) -> Counter[str] | None:
        """Deal with some verdicts from before that time. Counts outcomes, or gives None if done."""
        with self._history.transaction() as database:
            rows = database.execute(_DUE, [until, BATCH_MAILS]).fetchall()
            if not rows:
                return None
            mails = [list(copies) for _, copies in groupby(rows, lambda row: row["id"])]
            mails.sort(key=lambda copies: copies[0]["time"])
            vector = "SELECT vector FROM mails WHERE mail = ?"
            vectors = [database.execute(vector, [it[0]["mail"]]).fetchone()[0] for it in mails]
            quota = Quota()
            for row in database.execute(_RECENTLY_LEARNED, [until - QUOTA_SECONDS]):
                quota.take(*row)

        lessons = []
        outcomes: dict[sqlite3.Row, int] = {}
        for copies, vector in zip(mails, vectors, strict=True):
            outcomes |= dict.fromkeys(copies, SKIPPED)
            if corrections := [copy for copy in copies if copy["taught"]]:
                source, label = corrections[0], self._corrected_label(copies, corrections)
            else:
                source, label = copies[0], self._uncorrected_label(copies, vector)
            if not label:
                continue
            is_taste = bool(corrections) and self._site.judge(vector).label not in (label, "unsure")
            if quota.take(source["sender"], source["taught_by"], is_taste=is_taste):
                lessons.append(lesson := Lesson(source["id"], label == "spam", vector))
                lesson.teacher = source["taught_by"] or TEACHER
                outcomes[source] = LEARNED
        tally = Counter(self._site.learn_lessons(lessons, automatic=True) if lessons else {})
        if tally["learned"]:
            self._site.trim_automatic(limits.AUTOMATIC_LESSONS)

        # A correction that has come meanwhile leaves its verdict due.
        settle = "UPDATE verdicts SET settled = max(settled, ?) WHERE number = ? AND taught IS ?"
        with self._history.transaction(write=True) as database:
            database.executemany(
                settle, [(outcome, it["number"], it["taught"]) for it, outcome in outcomes.items()]
            )
        return tally

    def _uncorrected_label(self, copies: Copies, vector: bytes) -> str | None:
        """The verdict, if it was the model's own and the site's model would give it again.

        A sender rule rests on a From header, which can be forged, and a user's model on their
        taste. Nor is a mistake learned whose like has been corrected since, or that a command
        has corrected in a user's model, which the history does not follow.
        """
        label = copies[0]["verdict"]
        if label == "unsure" or any(copy["rule"] or copy["verdict"] != label for copy in copies):
            return None
        if self._site.judge(vector).label != label:
            return None
        own = {self._own_label(copy["user"], copy["id"]) for copy in copies if copy["user"]}
        return label if own <= {label, None} else None

    def _corrected_label(self, copies: Copies, corrections: Copies) -> str | None:
        """A correction that stands in a user's own model, unless its recipients disagree.

        Any other is in the site's model already, or has been taken back.
        """
        label, teacher = corrections[0]["taught"], corrections[0]["taught_by"]
        if any(copy["taught"] != label for copy in corrections):
            return None
        if label == "spam" and any(it["verdict"] == "ham" and not it["taught"] for it in copies):
            return None  # someone else has kept it
        return label if teacher and self._own_label(teacher, copies[0]["id"]) == label else None


class Quota:
    """So that no sender can flood the model, and no user can with corrections."""

    def __init__(self) -> None:
        self._used: Counter[tuple[str, str]] = Counter()

    def take(self, sender: str, teacher: str | None, *, is_taste: bool = False) -> bool:
        """Count one more lesson, if there is room for it.

        A correction that the site's model contradicts may be a matter of taste, such as a mailing
        list that one user junks. More than a few of those would cost others their good mail.
        """
        if teacher:
            most = limits.AUTOMATIC_CONTRADICTIONS if is_taste else limits.AUTOMATIC_PER_USER
            allowed = {("user", teacher): most}
        elif sender:
            allowed = {
                ("address", sender): limits.AUTOMATIC_PER_SENDER,
                ("domain", sender.rpartition("@")[2]): limits.AUTOMATIC_PER_DOMAIN,
            }
        else:
            return True
        if has_room := all(self._used[name] < limit for name, limit in allowed.items()):
            self._used.update(allowed.keys())
        return has_room
