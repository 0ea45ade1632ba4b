"""The report's charts, each as an SVG element. They hold numbers, and no text from messages."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from hamsift.evaluation.metrics import Outcomes

SPAM, HAM, INK, MUTED, RULE = "#d1495b", "#1b8a86", "#25364a", "#66727f", "#e6e9ed"
LOGIT_TICKS = (1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9)
STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    "grid.color": RULE,
    "legend.frameon": False,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


def svg(draw: Callable[[Axes, Any], None], data: Any) -> str:
    # The salt keeps the IDs inside one chart apart from another's, and the same on every run.
    with matplotlib.style.context(["default", STYLE | {"svg.hashsalt": draw.__name__}]):
        figure = Figure(figsize=(5, 3.2), layout="constrained")
        draw(figure.subplots(), data)
        document = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(document, format="svg", metadata=no_metadata)
    return "<svg" + document.getvalue().partition("<svg")[2]


def roc(axes: Axes, outcomes: Outcomes) -> None:
    if not outcomes.has_both_classes:
        _nothing(axes, "This needs both spam and ham to score.")
        return
    hams, spams = (np.cumsum([0, *held[::-1]]) for held in outcomes.ranks())
    # Logit axes have no 0 or 1: half a message stands in for none.
    edges = min(0.5 / hams[-1], 0.05), min(0.5 / spams[-1], 0.05)

    def place(marked: Any, caught: Any) -> list[Any]:
        shares = marked / hams[-1], caught / spams[-1]
        return [np.clip(it, edge, 1 - edge) for it, edge in zip(shares, edges, strict=True)]

    is_marked = outcomes.verdicts == "spam"
    point = place(np.sum(is_marked & ~outcomes.spam), np.sum(is_marked & outcomes.spam))
    axes.plot(*place(hams, spams), color=INK)
    axes.plot(*point, "o", color=SPAM, markersize=7, label="the spam verdict", clip_on=False)
    axes.set(xscale="logit", yscale="logit", xlabel="Ham marked spam", ylabel="Spam caught")
    _percent_ticks(axes.xaxis, LOGIT_TICKS)
    _percent_ticks(axes.yaxis, [1 - tick for tick in LOGIT_TICKS])
    axes.set_xlim(edges[0] * 0.8, max(0.9, point[0]))
    axes.set_ylim(min(0.5, point[1]) * 0.8, 1 - edges[1] * 0.8)
    axes.legend(loc="lower right")


def learning_curve(axes: Axes, curve: Sequence[tuple[int, Outcomes]]) -> None:
    if len(curve) < 2:
        _nothing(axes, "This needs more messages to learn from.")
        return
    sizes = [size for size, _ in curve]
    errors = np.array([100 * outcomes.wrong.mean() for _, outcomes in curve])
    areas = np.array([outcomes.one_minus_roca() for _, outcomes in curve], dtype=float)
    axes.plot(sizes, errors, "o-", color=SPAM, label="mistakes")
    axes.plot(sizes, areas, "o-", color=INK, label="1-ROCA")
    axes.set(xscale="log", xlabel="Messages learned")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    if 0 in errors or 0 in areas:
        axes.set_ylim(0, max(1, axes.get_ylim()[1]))
    else:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:g}%")
    axes.minorticks_off()
    axes.legend()


def histograms(axes: Axes, outcomes: Outcomes) -> None:
    # The classic methods give long messages scores in the thousands, which would hide the rest.
    low, high = np.percentile(outcomes.scores, [2, 98])
    margin = max(1, (high - low) / 4)
    scores = outcomes.scores.clip(low - margin, high + margin)
    bins = np.histogram_bin_edges(scores, 60).tolist()
    for label, colour, among in (("ham", HAM, ~outcomes.spam), ("spam", SPAM, outcomes.spam)):
        axes.hist(scores[among], bins, color=colour, alpha=0.7, label=label, histtype="stepfilled")
    axes.set(yscale="symlog", xlabel="Score (log-odds of spam)", ylabel="Messages")
    axes.set_ylim(0, 4 * axes.get_ylim()[1])
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.minorticks_off()
    axes.legend(ncols=2, loc="upper right")


def reliability(axes: Axes, outcomes: Outcomes) -> None:
    sizes, claimed, found = outcomes.reliability()
    axes.plot([0, 1], [0, 1], "--", color=MUTED, linewidth=1)
    axes.plot(claimed, found, color=INK, linewidth=1)
    axes.scatter(claimed, found, 10 + 14 * np.log2(sizes), color=INK, zorder=3, clip_on=False)
    axes.set(xlabel="Probability of spam, as given", ylabel="Really spam")
    for axis in (axes.xaxis, axes.yaxis):
        _percent_ticks(axis, np.linspace(0, 1, 6).tolist())


def _percent_ticks(axis: Any, shares: Sequence[float]) -> None:
    axis.set_ticks(shares, [f"{100 * share:g}%" for share in shares])
    axis.set_minor_locator(NullLocator())


def _nothing(axes: Axes, reason: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, reason, color=MUTED, horizontalalignment="center")
