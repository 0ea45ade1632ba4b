# cython: boundscheck=False, wraparound=False, cdivision=True
"""Weigh all lessons afresh, so that the order in which they came makes no difference."""

from __future__ import annotations

import cython
from cython.cimports.hamsift.model.counts import Counts, words_of
from cython.cimports.hamsift.model.evidence import score_located, surprise

from hamsift.model.calibration import Calibration, calibrate
from hamsift.model.counts import WEIGHT_ONE

ROUNDS = 16


@cython.final
@cython.cclass
class Pupil:
    located: bytes
    spam: cython.bint
    weight: cython.longlong
    score: cython.double


@cython.final
@cython.cclass
class Refit:
    counts = cython.declare(Counts, visibility="readonly")
    lessons: dict

    def __init__(self) -> None:
        self.counts = Counts()
        self.lessons = {}

    def add(self, number: int, vector: bytes, spam: bool) -> None:
        lesson: Pupil = Pupil()
        lesson.located = self.counts.locate(vector, True)
        lesson.spam = spam
        self.counts.sums.lessons[lesson.spam] += 1
        self.weigh(lesson, WEIGHT_ONE // 2)
        self.lessons[number] = lesson

    @cython.cfunc
    def weigh(self, lesson: Pupil, weight: cython.longlong) -> cython.void:
        if weight != lesson.weight:
            self.counts.add_located(
                words_of(lesson.located), len(lesson.located) // 4, lesson.spam, weight - lesson.weight
            )
            lesson.weight = weight

    def run(self) -> Calibration:
        lesson: Pupil
        for _ in range(ROUNDS):
            self.score()
            for lesson in self.lessons.values():
                target: cython.double = surprise(lesson.score, lesson.spam)
                self.weigh(lesson, cython.cast(cython.longlong, 0.7 * lesson.weight + 0.3 * target + 0.5))
        self.score()
        scores: tuple[list[float], list[float]] = [], []
        for lesson in self.lessons.values():
            scores[lesson.spam].append(lesson.score)
        return calibrate(*scores)

    @cython.cfunc
    def score(self) -> cython.void:
        lesson: Pupil
        for lesson in self.lessons.values():
            lesson.score = score_located(self.counts, words_of(lesson.located), lesson.spam, lesson.weight)

    def finish(self, gone: set[int]) -> tuple[Counts, dict[int, int]]:
        """The counts and each lesson's weight, without the lessons forgotten meanwhile."""
        lesson: Pupil
        for number in gone:
            lesson = self.lessons.pop(number)
            self.weigh(lesson, 0)
            self.counts.sums.lessons[lesson.spam] -= 1
        return self.counts, {number: lesson.weight for number, lesson in self.lessons.items()}
