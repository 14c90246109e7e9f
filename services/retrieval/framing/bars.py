"""Finding black bars that are baked into a source."""

import numpy as np
from numpy.typing import NDArray

from plotreel.timeline.framing import Rect

# Of 255.
BLACK = 30
# The share of a line that is lit: at most in a bar, which may have a logo, and at least at the picture's edge.
IN_A_BAR, AT_AN_EDGE = 0.2, 0.6
# The lines within which a bar's edge is crossed, and by which two bars may differ, as a share of all.
EDGE_LINES, UNEVEN = 2, 0.02
THINNEST, THICKEST = 0.01, 0.4


def _depth(lit: NDArray[np.floating]) -> tuple[int, bool]:
    """Of the dark lines at the start, and whether they end in a straight edge. A night sky does not."""
    edge = int(np.argmax(lit > AT_AN_EDGE))
    # There may be a subtitle in the bar.
    if edge > EDGE_LINES and lit[edge - EDGE_LINES - 1] <= IN_A_BAR and np.median(lit[:edge]) < IN_A_BAR / 2:
        return edge, True
    return int(np.argmax(lit > IN_A_BAR)), False


def _inside(lit: NDArray[np.floating]) -> slice:
    """`lit` is the share of each line that is not black. Bars come in pairs, though one may meet a dark picture."""
    lines, sides = len(lit), (_depth(lit), _depth(lit[::-1]))
    depth = min((depth for depth, is_straight in sides if is_straight), default=0)
    is_paired = min(sides)[0] >= max(depth - UNEVEN * lines, depth / 2)
    if not (is_paired and THINNEST * lines <= depth <= THICKEST * lines):
        return slice(0, lines)
    first, last = (
        own if own <= depth + UNEVEN * lines or (is_straight and own <= THICKEST * lines) else depth
        for own, is_straight in sides
    )
    # The line at the edge is part bar.
    return slice(first + 1, lines - last - 1)


def picture_in(frames: NDArray[np.uint8]) -> Rect:
    """`frames` are RGB, from one shot."""
    lit = np.maximum.reduce(list(frames.max(0).transpose(2, 0, 1))) > BLACK
    rows = _inside(lit.mean(1))
    columns = _inside(lit[rows].mean(0))
    # With bars all round, no row was lit enough to be an edge.
    rows = _inside(lit[:, columns].mean(1))
    height, width = lit.shape
    size = (columns.stop - columns.start) / width, (rows.stop - rows.start) / height
    return Rect(columns.start / width, rows.start / height, *size)
