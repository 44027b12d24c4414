"""Name a few points of a scatter plot so that the names cover neither each other nor the points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ._common import GREY, LITERAL

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Annotation

# Where a name may go, in points from its dot, nearest first.
_OFFSETS = sorted(
    ((dx, dy) for dx in (6, -6, 24, -24, 60, -60) for dy in sorted(range(-240, 241, 6), key=abs)),
    key=lambda offset: np.hypot(*offset),
)
_LONGEST_OFFSET_WITHOUT_LINE = 12


def name_points(ax: Axes, points: NDArray[np.float64], names: Sequence[str]) -> list[Annotation]:
    """Write each name at the nearest free place. The limits of `ax` must be final."""
    from matplotlib.transforms import Bbox

    pixels_a_point = ax.figure.dpi / 72
    dots = ax.transData.transform(points)
    taken = [Bbox([dot, dot]).padded(3 * pixels_a_point) for dot in dots]
    labels = []
    for point, dot, name in zip(points, dots, names, strict=True):
        ruler = ax.text(0, 0, name, fontsize="small", **LITERAL)
        width, height = ruler.get_window_extent().size
        ruler.remove()
        fewest_faults = np.inf
        for dx, dy in _OFFSETS:
            x, y = dot + np.array([dx, dy]) * pixels_a_point
            box = Bbox.from_bounds(x - width * (dx < 0), y - height / 2, width, height)
            inside = ax.bbox.contains(*box.min) and ax.bbox.contains(*box.max)
            faults = box.count_overlaps(taken) + 2 * (not inside)
            if faults < fewest_faults:
                fewest_faults, offset, place = faults, (dx, dy), box
            if not faults:
                break
        taken.append(place)
        line = {"arrowstyle": "-", "color": GREY, "lw": 0.6, "relpos": (offset[0] < 0, 0.5)}
        labels.append(
            ax.annotate(
                name,
                tuple(point),
                offset,
                textcoords="offset points",
                ha="left" if offset[0] > 0 else "right",
                va="center",
                fontsize="small",
                arrowprops=line if np.hypot(*offset) > _LONGEST_OFFSET_WITHOUT_LINE else None,
                in_layout=False,
                bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0},
                **LITERAL,
            )
        )
    return labels
