"""Draw docs/images/peers.svg from the table under "Beside the peers" in docs/performance.md."""

import re
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import NullFormatter

DOCS = Path(__file__).parents[1] / "docs"

section = (DOCS / "performance.md").read_text().partition("## Beside the peers")[2]
rows = re.findall(r"(?m)^\| (\w[^|]*) \| ([\d.]+) \| ([\d.]+) \|$", section)

plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "hamsift", "font.size": 11})
figure, axes = plt.subplots(figsize=(7, 3.4), layout="constrained")
for name, speed, error in rows:
    colour = "#b8400b" if name.startswith("hamsift") else "#4a5561"
    place = float(speed), float(error)
    axes.plot(*place, "o", color=colour, markersize=9)
    axes.annotate(name, place, (0, 9), textcoords="offset points", ha="center", color=colour)
axes.set(xscale="log", yscale="log", xlim=(0.012, 12), ylim=(0.03, 2))
axes.set_xticks([0.03, 0.1, 0.3, 1, 3, 10], ["0.03×", "0.1×", "0.3×", "1×", "3×", "10×"])
axes.set_yticks([0.03, 0.1, 0.3, 1], ["0.03%", "0.1%", "0.3%", "1%"])
axes.yaxis.set_minor_formatter(NullFormatter())
axes.set_xlabel("Speed beside bogofilter (further right is faster)")
axes.set_ylabel("Error, 1-ROCA (lower is better)")
axes.grid(color="#e4e6e8")
axes.spines[["top", "right"]].set_visible(False)
figure.savefig(DOCS / "images/peers.svg", metadata={"Date": None, "Creator": None})
