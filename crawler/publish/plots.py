"""Plots of figures."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from crawler.core.results import Rows
from crawler.publish.pictures import COLOURS, STYLE, save


def plot_tolerances(rows: Rows, path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7, 4.5))
        axes = figure.add_subplot(xlabel="pages fetched", ylabel="repository pages found")
        axes.set_title("What each tolerance would have fetched and found", loc="left", fontsize=12)
        axes.plot([row["fetched"] for row in rows], [row["found"] for row in rows], "o-", color=COLOURS[0])
        points: dict[tuple[int, int], str] = {}
        for row in rows:
            point = row["fetched"], row["found"]
            points[point] = (
                f"{points[point].partition('–')[0]}–{row['tolerance']}" if point in points else str(row["tolerance"])
            )
            if row["recommended"]:
                axes.plot(
                    *point, "o", color=COLOURS[1], markersize=10, label=f"recommended: tolerance {row['tolerance']}"
                )
        for point, text in points.items():
            axes.annotate(text, point, xytext=(0, 9), textcoords="offset points", ha="center")
        axes.set(xlim=(0, 1.08 * max(points)[0] + 1), ylim=(0, 1.15 * max(found for _, found in points) + 1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(8, integer=True))
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
        save(figure, path)
