"""Draws time relative to a peer as an SVG bar chart."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from bench.tables import figure

COLOURS = ["#b4bcc6", "#3d8bd4", "#12386b"]
# Text stays text, and the same figures give the same file.
SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "modfold", "font.size": 9}


def draw_ratios(ratios: dict[str, dict[str, float]], caption: str, path: Path) -> None:
    """`ratios` goes by program and then by tier. Each bar runs from 1 to its ratio."""
    tiers = list(next(iter(ratios.values())))
    thickness = 0.84 / len(tiers)
    with rc_context(SVG_STYLE):
        chart = Figure(figsize=(8, 1.1 + 0.13 * len(ratios) * len(tiers)), layout="constrained")
        axes = chart.subplots()
        for index, tier in enumerate(tiers):
            values = [by_tier[tier] for by_tier in ratios.values()]
            places = [
                row + (index - (len(tiers) - 1) / 2) * thickness for row in range(len(ratios))
            ]
            lengths = [value - 1 for value in values]
            bars = axes.barh(places, lengths, thickness, left=1, color=COLOURS[index], label=tier)
            axes.bar_label(bars, [figure(value) for value in values], padding=3, fontsize=7)

        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.use_sticky_edges = False
        axes.margins(x=0.08, y=0.01)
        axes.set_xlabel(f"{caption}; logarithmic scale")
        axes.set_yticks(range(len(ratios)), list(ratios))
        axes.invert_yaxis()
        axes.tick_params(axis="y", length=0)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.grid(axis="x", color="#e6e6e6")
        axes.set_axisbelow(True)
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.set_title("Time relative to the peer library (lower is better)", loc="left")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        chart.savefig(path, metadata={"Date": None, "Creator": None})
