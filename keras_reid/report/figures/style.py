"""The look that all figures share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

INK, MUTED, RULE = "#1c2430", "#667085", "#e4e7ec"
BLUE, AMBER = "#2563c9", "#e08a00"
RIGHT, WRONG = "#0f9d6b", "#d92d20"
SERIES = (BLUE, AMBER, "#7a5af8", "#0e9aa7", "#c11574", "#667085", "#66a61e", "#8c510a")

FULL_WIDTH = 11.0
"""The width in inches of a figure that spans the page."""

CHART_HEIGHT = 3.6

_RC: dict[Any, Any] = {
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,  # A name may hold dollar signs.
    "axes.edgecolor": "#c5cad3",
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={SERIES})",
    "xtick.color": "#c5cad3",
    "ytick.color": "#c5cad3",
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "grid.color": RULE,
    "legend.frameon": False,
    "lines.linewidth": 2,
    "svg.fonttype": "none",  # The browser draws the text, and has fonts for every script.
    "svg.hashsalt": "keras-reid",
}


def styled[**Arguments, Result](
    draw: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Runs `draw` in this style, and leaves the caller's Matplotlib settings as they were."""

    @wraps(draw)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with matplotlib.rc_context(_RC):
            return draw(*args, **kwargs)

    return wrapper


def new_figure(width: float, height: float) -> Figure:
    """A figure that belongs to no window, so that it needs no display and is never left open."""
    return Figure(figsize=(width, height), layout="constrained")


def place(axes: Axes, picture: np.ndarray, left: float, top: float, edge: str = "") -> None:
    """Puts a picture in a cell 1 wide and 2 high, on axes whose y runs downwards."""
    axes.imshow(picture, extent=(left, left + 1, top + 2, top), interpolation="hanning")
    if edge:
        axes.add_patch(Rectangle((left, top), 1, 2, fill=False, edgecolor=edge, linewidth=2.2))


def short(name: str, most: int = 12) -> str:
    """A name cut to fit a label."""
    return name if len(name) <= most else name[: most - 1] + "…"
