import random
from array import array

import pytest

from hamsift.model.calibration import NEVER, RATES, Calibration, refit_is_due
from hamsift.model.logistic import Scores
from hamsift.model.workspace import Block


def calibrated(ham, spam):
    block = Block()
    block.scores = array("d", ham + spam)
    block.spam = bytearray([0] * len(ham) + [1] * len(spam))
    block.distinct = block.importance = array("d", [1]) * len(block.spam)
    fitted, scores = Calibration(), Scores([block])
    fitted.wrong_ham = fitted.wrong_spam = 0.02
    for _ in range(4):
        scores.calibrate(fitted, 1)
    fitted.cuts = scores.cuts(fitted)
    return fitted


def normal(*means):
    draw = random.Random(0)
    return [[draw.gauss(mean, 2) for _ in range(20_000)] for mean in means]


def marked(fitted, ham, cut):
    return sum(fitted.slope * raw + fitted.bias > cut for raw in ham) / len(ham)


@pytest.mark.parametrize(("wrong_ham", "wrong_spam"), [(0, 0), (600, 600), (0, 2000)])
def test_it_finds_the_true_log_odds_cuts_and_shares_of_wrong_labels(wrong_ham, wrong_spam):
    ham, spam = normal(-3, 5)
    fitted = calibrated(ham[wrong_ham:] + spam[:wrong_spam], spam[wrong_spam:] + ham[:wrong_ham])
    assert (fitted.slope, fitted.bias) == pytest.approx((2, -2), abs=0.2)
    shares = wrong_ham / len(ham), wrong_spam / len(spam)
    assert (fitted.wrong_ham, fitted.wrong_spam) == pytest.approx(shares, abs=0.005)
    for rate, cut in zip(RATES[:5], fitted.cuts, strict=False):
        assert marked(fitted, ham, cut) == pytest.approx(rate, rel=0.3)


def test_where_the_classes_overlap_a_spammy_ham_is_not_excused_as_a_wrong_label():
    ham, spam = normal(-2.5, 2.5)
    ham[:400] = spam[:400]
    fitted = calibrated(ham, spam[400:])
    assert marked(fitted, ham, fitted.cuts[5]) <= RATES[5] * 1.2


def test_scores_that_say_nothing_are_never_inverted():
    assert calibrated([1.0] * 50, [-1.0] * 50).slope > 0


def test_a_cut_is_not_trusted_once_much_of_its_ham_is_forgotten():
    fitted = calibrated(*normal(-3, 5))
    fitted.hams = 20_000
    assert fitted.spam_cut(0.002, 19_000, 20_000) + 4 < fitted.spam_cut(0.002, 9_000, 20_000)
    assert fitted.spam_cut(0.002, 9, 20_000) == NEVER


@pytest.mark.parametrize(
    ("totals", "is_due"),
    [
        ((110, 5000, 5000, 9000), False),
        ((90, 5000, 5000, 9000), True),
        ((120, 5010, 5000, 11_000), True),
    ],
)
def test_a_change_in_one_class_brings_a_refit(totals, is_due):
    fitted = Calibration()
    fitted.hams, fitted.spams, fitted.ham_mass, fitted.spam_mass = 120, 5000, 5000, 9000
    assert refit_is_due(fitted, totals, changes=20) == is_due


def test_a_calibration_is_its_numbers():
    fitted = calibrated(*normal(-3, 5))
    assert vars(fitted).items() <= vars(Calibration(*fitted.numbers())).items()
