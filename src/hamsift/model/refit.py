"""Weigh all lessons afresh, so that the order in which they came makes no difference.

Each step scores one block of the lessons, each with itself left out of the counts, and moves
their weights towards what `weights` asks for. Moving all at once would oscillate. A lesson's
block comes from its identity.
"""

from __future__ import annotations

from array import array
from collections import Counter
from itertools import chain, compress
from math import fsum

from hamsift.model.calibration import Calibration
from hamsift.model.copies import distinctness
from hamsift.model.layers import user_gain
from hamsift.model.logistic import Scores
from hamsift.model.parameters import (
    BIAS_PRIOR,
    FEWEST_LESSONS,
    FIRST_SLOPE,
    FIRST_STEP,
    FIRST_WRONG,
    LOOSE_BIAS_PRIOR,
    LOWEST_SLOPE,
    MOST_WRONG,
    ROUNDS,
    TEMPERATURE_LESSONS,
    TEMPERATURE_SHARE,
)
from hamsift.model.runs import suspect_runs, wrong_runs
from hamsift.model.weights import Weigher
from hamsift.model.workspace import Workspace


def fit(workspace: Workspace) -> Calibration:
    """Give the lessons their weights, and calibrate on their left-out scores."""
    blocks, base = workspace.blocks, workspace.base
    workspace.start()
    fitted = _survey(workspace)
    gain = user_gain(base, len(workspace)) if base else 1
    fitted.temperature = first_temperature = (base.calibration if base else fitted).temperature
    calibrates = min(fitted.hams, fitted.spams) >= FEWEST_LESSONS
    _start_plain(workspace, fitted, calibrates=calibrates)
    ignored = _ignore_wrong_runs(workspace, fitted) if calibrates and not base else 0

    # Heavier lessons take more and smaller steps.
    rounds = round(ROUNDS * gain)
    for number in range(1, rounds + 1):
        weigher = Weigher(fitted, gain, doubts=not base)
        for block in blocks:
            block.scores = workspace.scores(block)
            workspace.reweigh(block, weigher.moved(block, FIRST_STEP / max(number, gain)))
        if number == rounds:
            _rescore(workspace)
        scores = Scores(blocks)
        fitted.temperature = _temperature(scores, first_temperature)
        if calibrates:
            scores.calibrate(fitted, BIAS_PRIOR if number == rounds else LOOSE_BIAS_PRIOR)

    if calibrates and fitted.slope > LOWEST_SLOPE:
        fitted.cuts = scores.cuts(fitted)
    if ignored:
        fitted.wrong_ham = min(fitted.wrong_ham + ignored / (fitted.hams + ignored), MOST_WRONG)
    fitted.spam_mass = sum(sum(compress(block.weights, block.spam)) for block in blocks)
    fitted.ham_mass = sum(sum(block.weights) for block in blocks) - fitted.spam_mass
    return fitted


def _start_plain(workspace: Workspace, fitted: Calibration, *, calibrates: bool = True) -> None:
    """Start from plain Naive Bayes, whose even weights shrug off wrong labels."""
    for block in workspace.blocks:
        workspace.reweigh(block, Weigher(fitted).first(block))
    if calibrates:
        _rescore(workspace)
        scores = Scores(workspace.blocks)
        # It may put both classes on one side of zero, and neither is wrong for that.
        fitted.slope = FIRST_SLOPE
        fitted.bias = -fitted.slope * (scores.median(False) + scores.median(True)) / 2
        fitted.wrong_ham = fitted.wrong_spam = FIRST_WRONG
        scores.calibrate(fitted, LOOSE_BIAS_PRIOR)


def _ignore_wrong_runs(workspace: Workspace, fitted: Calibration) -> int:
    """Returns how many lessons are to have no weight."""
    if not (suspects := suspect_runs(workspace.guests_spam(), fitted.spams)):
        return 0
    for run in suspects:
        run.ignore(True)
    _start_plain(workspace, fitted)
    wrong = set(wrong_runs(suspects, fitted))
    for run in suspects:
        run.ignore(run in wrong)
    _start_plain(workspace, fitted)
    return sum(len(run.lessons) for run in wrong)


def _survey(workspace: Workspace) -> Calibration:
    """Find what needs no scores: how many lessons there are, how large, and how alike."""
    found = Calibration()
    for block in workspace.blocks:
        block.copies = array("i", workspace.copies(block))
    copies = [block.copies for block in workspace.blocks]
    every, spam = chain.from_iterable, b"".join(block.spam for block in workspace.blocks)
    spams = Counter(compress(every(copies), spam))
    hams = Counter(every(copies)) - spams
    distinct = distinctness(hams), distinctness(spams)
    for block in workspace.blocks:
        labelled = zip(block.spam, block.copies, strict=True)
        block.distinct = array("d", [distinct[label][number] for label, number in labelled])
    found.hams, found.spams = hams.total(), spams.total()
    found.distinct_ham = _mean(distinct[0], hams)
    found.distinct_spam = _mean(distinct[1], spams)
    # Through a counter, lessons of one size share one object.
    if sizes := sorted(Counter(every(block.sizes for block in workspace.blocks)).elements()):
        found.median_size = sizes[len(sizes) // 2]
    return found


def _mean(distinct: dict[int, float], lessons: Counter[int]) -> float:
    total = fsum(distinct[copies] * count for copies, count in lessons.items())
    return total / lessons.total() if lessons else 1


def _rescore(workspace: Workspace) -> None:
    for block in workspace.blocks:
        block.scores = workspace.scores(block)


def _temperature(scores: Scores, first: float) -> float:
    prior = TEMPERATURE_LESSONS * first
    lessons = scores.total(False) + scores.total(True)
    return (prior + TEMPERATURE_SHARE * scores.spread()) / (TEMPERATURE_LESSONS + lessons)
