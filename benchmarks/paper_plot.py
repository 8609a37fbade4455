"""The plot of docs/tables.md: oracle score against diversity, from what paper_tables.py has measured.

python benchmarks/paper_plot.py [FILE]
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from paper_tables import BUILD

_PANELS = {
    "nqg": ("Questions, NQG++", "BLEU-4"),
    "questions": ("Questions, default model", "BLEU-4"),
    "pointer": ("Summaries, pointer-generator", "ROUGE-2"),
}
#: Okabe and Ito's colours, with a shape each for print.
_STYLES = {
    "Beam": ("#000000", "s"),
    "Diverse beam": ("#999999", "D"),
    "Sampling": ("#009E73", "v"),
    "Mixture decoder": ("#E69F00", "^"),
    "Selector": ("#0072B2", "o"),
    "Selector, plain decoding": ("#56B4E9", "P"),
    "Selector, divergence 1": ("#CC79A7", "X"),
}


def draw(axes: Axes, table: str) -> None:
    records = json.loads((BUILD / f"{table}.json").read_text())
    for title, (colour, marker) in _STYLES.items():
        own = [record for record in records if record["title"] == title]
        if not own:
            continue
        points = [(100 - record["pairwise"], record["oracle"]) for record in own]
        axes.plot(*zip(*points, strict=True), color=colour, marker=marker, linewidth=1, label=title)
        for record, point in zip(own, points, strict=True):
            axes.annotate(str(record["k"]), point, xytext=(5, 3), textcoords="offset points", color=colour)
    title, metric = _PANELS[table]
    axes.set(title=title, xlabel=f"Diversity: 100 − pairwise {metric}", ylabel=f"Oracle {metric}")
    axes.margins(0.1)
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=Path("docs/paper.png"))
    file = parser.parse_args().file
    if missing := [table for table in _PANELS if not (BUILD / f"{table}.json").exists()]:
        parser.error(f"first run benchmarks/paper_tables.py for: {', '.join(missing)}")
    with rc_context({"font.size": 9}):
        figure = Figure(figsize=(11, 3.8), layout="constrained")
        legend = {}
        for axes, table in zip(figure.subplots(1, len(_PANELS)), _PANELS, strict=True):
            draw(axes, table)
            legend |= {line.get_label(): line for line in axes.lines}
        figure.legend(handles=list(legend.values()), loc="outside lower center", ncols=7, frameon=False)
        figure.savefig(file, dpi=130)


if __name__ == "__main__":
    main()
