"""What all pictures share."""

from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from ..results.text import printable

STYLE: Any = {"text.parse_math": False, "text.usetex": False}
MAX_NAMED = 10  # Lines in a legend: as many as there are colours.


class Panel(NamedTuple):
    draw: Callable[[Axes], None]
    width: float
    height: float


def short(label: Any) -> str:
    """A user's label, tamed for an axis or a legend."""
    text = printable(" / ".join(map(str, label)) if isinstance(label, tuple) else label)
    return text if len(text) <= 28 else text[:27] + "…"


def finish(ax: Axes, title: str, x: str, y: str) -> None:
    # The caller's own axes were made before our style applied.
    for write, text in ((ax.set_title, title), (ax.set_xlabel, x), (ax.set_ylabel, y)):
        write(text, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)


def legend(ax: Axes, entries: dict[Any, str], **placing: Any) -> None:
    shown = ax.legend(list(entries), ["-"] * len(entries), fontsize="small", **placing)
    # Set afterwards, since Matplotlib hides labels that start with an underscore.
    for text, label in zip(shown.get_texts(), entries.values(), strict=True):
        text.set_text(label)


def name_rows(ax: Axes, labels: list[Any]) -> None:
    ax.set_yticks(range(len(labels)), list(map(short, labels)), parse_math=False)
    ax.set_ylim(len(labels) - 0.5, -0.5)
