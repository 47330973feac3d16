"""Draws the chart of docs/performance.md."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.speed import Comparison


def draw(comparisons: list[Comparison], file: Path) -> None:
    heights = [len(comparison.figures) for comparison in comparisons]
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "crawlstream", "font.size": 10}):
        figure = Figure(figsize=(7, 0.28 * sum(heights) + 0.5 * len(heights) + 0.3), layout="constrained")
        panels = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        for panel, (title, figures) in zip(panels, comparisons, strict=True):
            colours = ["#3572c6" if name == "crawlstream" else "#aab3c0" for name in figures]
            bars = panel.barh(list(figures), [rate for rate, *_ in figures.values()], color=colours)
            panel.bar_label(bars, fmt="{:,.0f}", padding=4)
            panel.set_title(title, loc="left", fontsize=10, fontweight="bold")
            panel.invert_yaxis()
            panel.margins(x=0.08)
            panel.set_xticks([])
            panel.tick_params(length=0)
            panel.spines[:].set_visible(False)
        panels[-1].set_xlabel("Pages per CPU-second. Each panel has its own scale.")
        figure.savefig(file, metadata={"Date": None})
