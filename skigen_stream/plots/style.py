"""The layout, labels and legends that all pictures share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..results.text import printable

# Users' labels are plain text, even with dollar signs in them.
STYLE: Any = {"text.parse_math": False, "text.usetex": False}
MAX_NAMED = 10  # Lines in a legend: as many as there are colours.
WORSE_COLOUR = "#c1272d"
WORSE_MARKER: Any = {
    "linestyle": "",
    "marker": "X",
    "markersize": 9,
    "markeredgewidth": 0,
    "color": WORSE_COLOUR,
}


class Panel(NamedTuple):
    """One picture: a function that draws it, and the size in inches that it wants."""

    draw: Callable[[Axes], None]
    width: float
    height: float
    n_alike: int = 1  # How many panels belong side by side, such as one metric's for each model.
    note: str = ""  # What is to be said about panels that were left out.


def short(label: object, max_length: int = 28) -> str:
    """Return a user's label as printable text that fits on an axis or in a legend."""
    text = printable(" / ".join(map(str, label)) if isinstance(label, tuple) else label)
    if len(text) <= max_length:
        return text
    n_last = max_length // 3  # Names often differ only at their ends.
    return f"{text[: max_length - n_last - 1]}…{text[-n_last:]}"


def finish(ax: Axes, title: str, x_label: str, y_label: str) -> None:
    """Write the title and the axis labels, and take away the top and right of the frame."""
    # The caller's axes may have been made before our style applied, hence `parse_math`.
    ax.set_title(title, parse_math=False)
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)


def legend(ax: Axes, entries: Mapping[Artist, str], **options: Any) -> None:
    """Add a legend with a label for each artist. The options are those of `Axes.legend`."""
    shown = ax.legend(list(entries), ["-"] * len(entries), fontsize="small", **options)
    # Set afterwards, since Matplotlib hides labels that start with an underscore.
    for text, label in zip(shown.get_texts(), entries.values(), strict=True):
        text.set_text(label)


def name_rows(ax: Axes, labels: Sequence[object], max_length: int = 28) -> None:
    """Label the rows 0, 1, 2... of the vertical axis, from the top down."""
    texts = [short(label, max_length) for label in labels]
    ax.set_yticks(range(len(labels)), texts, parse_math=False)
    ax.set_ylim(len(labels) - 0.5, -0.5)
