"""Pictures of accumulators, with Matplotlib."""

from typing import TYPE_CHECKING, Literal

from ..accumulator import Accumulator
from ..errors import needing_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    metric: Accumulator,
    ax: "Axes | None" = None,
    *,
    kind: Literal["roc", "precision_recall", "scores"] | None = None,
) -> "Axes":
    """Draw a curve, matrix or distribution, values by group or step, or a comparison's differences.

    Args:
        metric: an accumulator with rows in it.
        ax: where to draw. Without, a set or wrapper gets a panel for each picture, and the first
            is returned.
        kind: any ranking metric can be drawn as each; "scores" is their distribution by class.
    """
    with needing_extra("plot"):
        from .panels import draw
    return draw(metric, ax, kind)
