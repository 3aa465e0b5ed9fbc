"""The plots.  Each function saves one and returns the Markdown that shows it."""

import math
from pathlib import Path
from typing import Any

from . import packages
from .cases import CASES
from .strategies import PLOTTED
from .workdir import Record

# A colour, a line style and a marker for each curve.
STYLES = {
    "gate": "C0-o",
    "acorn lazy": "C1-s",
    "acorn eager": "C1--^",
    "acorn budget": "C1:v",
    "fused": "C2-D",
    "post": "C5-x",
    "sweep": "C4-P",
    "exact": "C9h",
    "pgvector HNSW": "C3--o",
    "hnswlib": "C7--o",
}
CORRELATED = {"near 10%": "^", "far 10%": "v"}


def panels(count: int) -> tuple[Any, list[Any]]:
    packages.require("python3-matplotlib")
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

    across = min(count, 3)
    down = math.ceil(count / across)
    figure = Figure(figsize=(4 * across + 1.8, 3.4 * down), layout="constrained")
    axes = [figure.add_subplot(down, across, number + 1) for number in range(count)]
    for panel in axes:
        panel.set_yscale("log")
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        panel.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        panel.yaxis.set_minor_formatter(NullFormatter())
        panel.grid(alpha=0.25)
    return figure, axes


def finish(figure: Any, path: Path, caption: str) -> str:
    """The legend has a narrow panel of its own, so that it hides no curve."""
    lines = {line.get_label(): line for panel in figure.axes for line in panel.get_lines()}
    share = 1 - 1.8 / figure.get_figwidth()
    figure.get_layout_engine().set(rect=(0, 0, share, 1))
    figure.legend(
        lines.values(),
        lines,
        loc="center left",
        bbox_to_anchor=(share, 0.5),
        frameon=False,
        fontsize=9,
    )
    figure.savefig(path, dpi=100)
    return f"![{caption}]({path.name})\n"


def latency(searches: dict[str, Record], path: Path) -> str:
    figure, axes = panels(len(searches))
    plain = [case for case in CASES.values() if case.name not in CORRELATED]
    for panel, (name, rows) in zip(axes, searches.items(), strict=True):
        for system, column, colour in (("pgvector", "peer mean", "C3"), ("hnswf", "mean", "C0")):
            means = [rows[case.name][column] for case in plain]
            panel.plot(
                [case.selectivity for case in plain], means, f"{colour}-o", ms=4, label=system
            )
            for case, marker in CORRELATED.items():
                panel.plot(
                    CASES[case].selectivity,
                    rows[case][column],
                    colour + marker,
                    mfc="none",
                    label=f"{system}, {case}",
                )
        panel.set(title=name, xscale="log", xlabel="rows that match", ylabel="mean latency, ms")
        panel.set_xticks([1e-4, 1e-3, 1e-2, 0.1, 1], ["0.01%", "0.1%", "1%", "10%", "100%"])
    return finish(figure, path, "Latency against selectivity")


def throughput(name: str, rows: Record, path: Path) -> str:
    shown = [case for case in PLOTTED if case in rows]
    if not shown:
        return ""
    figure, axes = panels(len(shown))
    for panel, case in zip(axes, shown, strict=True):
        row = rows[case]
        for label, curve in row["curves"].items():
            rates = [1000 / mean for _, mean in curve]
            panel.plot(
                [recall for recall, _ in curve], rates, STYLES[label], ms=4, lw=1.2, label=label
            )
        panel.plot(row["auto recall"], 1000 / row["auto"], "k*", ms=12, label="auto")
        panel.set(
            title=f"{name}, {case}", xlim=(0.7, 1.01), xlabel="recall@10", ylabel="queries a second"
        )
    return finish(figure, path, f"Throughput against recall on {name}")
