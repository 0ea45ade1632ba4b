"""One self-contained HTML page about an evaluation. Text from messages stays text."""

from __future__ import annotations

import heapq
import html
from importlib.resources import files
from string import Template

from hamsift.evaluation import charts, wording
from hamsift.evaluation.trials import WORST, Evaluation, Map

TOKENS = 15


def page(evaluation: Evaluation, corpus: str, procedure: str, map: Map = map) -> str:
    summary, outcomes, evidence = evaluation.summary(), evaluation.outcomes, evaluation.evidence()
    template = Template(files(__package__).joinpath("report.html").read_text("utf-8"))
    return template.substitute(
        corpus=_text(corpus),
        headline=_text(wording.headline(summary, procedure)),
        figures="".join(_figure(*row) for row in wording.figures(summary)),
        confusion=_table(wording.confusion(summary)),
        roc=charts.svg(charts.roc, outcomes),
        learning_curve=charts.svg(charts.learning_curve, evaluation.learning_curve(map)),
        histograms=charts.svg(charts.histograms, outcomes),
        reliability=charts.svg(charts.reliability, outcomes),
        spam_tokens=_tokens(evidence, +1),
        ham_tokens=_tokens(evidence, -1),
        mistakes=_table(wording.mistakes(summary, WORST)),
    )


def _text(text: str) -> str:
    """Escaped, and with a mark in place of controls, direction marks and undecodable bytes."""
    return html.escape("".join(letter if letter.isprintable() else "�" for letter in text))


def _figure(name: str, value: str, meaning: str) -> str:
    return f"<div><dt>{name}</dt><dd>{value}</dd><dd>{meaning}</dd></div>"


def _table(table: wording.Table) -> str:
    headings, *rows = table
    if not rows:
        return "None."
    return f"<table>{_row('th', headings)}{''.join(_row('td', row) for row in rows)}</table>"


def _row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>\n"


def _tokens(evidence: dict[str, float], sign: int) -> str:
    """The tokens that lean furthest one way, as bars on one scale for both ways."""
    longest = max(map(abs, evidence.values()), default=0)
    leaning = ((sign * odds, token) for token, odds in evidence.items() if sign * odds > 0)
    rows = "".join(
        f'<tr><td>{_text(token)}</td><td><div style="width:{strength / longest:.0%}"></div></td>'
        f"<td>{sign * strength:+.1f}</td></tr>\n"
        for strength, token in heapq.nlargest(TOKENS, leaning)
    )
    return f"<table>{rows}</table>" if rows else "None."
