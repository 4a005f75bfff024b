"""The picture of an example page, with its blocks outlined and numbered."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread, imsave
from matplotlib.patches import Rectangle

from crawler.core.boxes import Box, PageView
from crawler.inputs.files import write_whole

_COUNTED, _LEFT_OUT = "#0072b2", "#b34700"
_GUTTER = 48  # pixels to the left of the page, for the numbers of blocks at its edge


def draw_blocks(view: PageView, blocks: Iterable[tuple[str, bool, Sequence[Box]]], path: Path) -> None:
    """A block is its name, whether it counts, and its boxes."""
    page = imread(io.BytesIO(view.picture), format="jpeg")
    height, width = page.shape[:2]
    figure = Figure(((width + _GUTTER) / 64, height / 64), dpi=64)  # a power of two, so that no pixel is rounded away
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    pixels[:, _GUTTER:, :3] = page  # drawn as an image, a long page would take gigabytes
    labels = []
    for name, counts, boxes in blocks:
        colour, line = (_COUNTED, "-") if counts else (_LEFT_OUT, "--")
        for box in boxes:
            left, top = box.left + _GUTTER, height - box.top
            figure.draw_artist(
                Rectangle((left, top), box.width, -box.height, edgecolor=colour, facecolor=f"{colour}14", lw=2, ls=line)
            )
            tag = {"facecolor": colour, "linewidth": 0, "pad": 2}
            labels.append(
                figure.text(
                    left - 2,
                    top - 2,
                    name,
                    ha="right",
                    va="top",
                    color="white",
                    size=13,
                    bbox=tag,
                    transform=None,
                    usetex=False,
                )
            )
    for label in labels:
        figure.draw_artist(label)
    imsave(png := io.BytesIO(), pixels, format="png")
    write_whole(path, png.getvalue())
