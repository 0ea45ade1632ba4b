"""An evaluation's summary in words, the same in the terminal and in the report."""

from __future__ import annotations

from typing import Any

from hamsift.evaluation.metrics import VERDICTS

# Each figure's JSON key, name, decimal places and meaning.
_FIGURES = (
    ("accuracy_pct", "Accuracy", 2, "when forced to choose spam or ham"),
    ("one_minus_roca_pct", "1-ROCA", 4, "of pairs misranked"),
    ("ham_marked_spam_pct", "Ham marked spam", 2, "of good mail"),
    ("spam_caught_pct", "Spam caught", 2, "of spam (recall)"),
    ("precision_pct", "Precision", 2, "of what is marked spam is spam"),
    ("unsure_pct", "Unsure", 2, "of all messages"),
    ("calibration_error_pct", "Calibration error", 2, "between probability and fact"),
)

Table = list[list[str]]


def figures(summary: dict[str, Any]) -> Table:
    """Each figure's name, value and meaning."""
    rows = []
    for key, name, places, meaning in _FIGURES:
        if summary[key] is None:
            rows.append([name, "n/a", "not defined for these messages"])
            continue
        if key == "one_minus_roca_pct":
            low, high = summary["one_minus_roca_interval_pct"]
            meaning += f", 95% interval {low:.4f} to {high:.4f}"
        rows.append([name, f"{summary[key]:.{places}f}%", meaning])
    return rows


def confusion(summary: dict[str, Any]) -> Table:
    """A row of headings, then the verdicts on each class."""
    rows = [
        [f"Really {label}", *(f"{counts[verdict]:,}" for verdict in VERDICTS)]
        for label, counts in summary["confusion"].items()
    ]
    return [["Verdict", *VERDICTS], *rows]


def mistakes(summary: dict[str, Any], most: int) -> Table:
    """A row of headings, then the worst mistakes on each class. It quotes outside text."""
    rows = [["Really", "Verdict", "Score", "Source", "Message"]]
    for label in ("ham", "spam"):
        worst = [it for it in summary["worst_mistakes"] if it["label"] == label][:most]
        rows += (
            [label, it["verdict"], f"{it['score']:+.1f}", it["source"], it["excerpt"]]
            for it in worst
        )
    return rows


def headline(summary: dict[str, Any], procedure: str) -> str:
    text = f"The {summary['method']} method scored {summary['messages']:,} messages {procedure}."
    if repeats := summary["already_learned"]:
        text += f" It had learned a copy of {repeats:,} of them, which flatters it."
    return text
