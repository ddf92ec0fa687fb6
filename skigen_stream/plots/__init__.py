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
    """Draw a curve, a confusion matrix, values by group or by step, or a comparison's differences.

    Any ranking metric can be drawn as each `kind`; "scores" is their distribution by class.
    Without `ax`, a set or wrapper gets a panel for each picture, and the first is returned.
    """
    with needing_extra("plot"):
        from .panels import draw
    return draw(metric, ax, kind)
