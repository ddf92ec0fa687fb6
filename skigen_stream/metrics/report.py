"""The classification report."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from ..inputs.column import object_array
from ..inputs.vocabulary import Label
from ..kernels.arrays import Floats
from ..results.summary import Summary
from ..results.table import FrameColumns
from ..results.text import MAX_SHOWN, html_table, printable
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.counts import ClassCounts
from .class_base import ZeroDivision, average_classes, fill_undefined
from .labels.base import Classes, LabelMetric
from .labels.ratios import F1Score, Precision, Recall, Specificity

_RATIOS = {
    "precision": Precision,
    "recall": Recall,
    "f1_score": F1Score,
    "specificity": Specificity,
}
_COLUMNS = (*_RATIOS, "support")

Row = dict[str, float]


class Report(dict[Label, Row]):
    """`{class: {"precision", "recall", "f1_score", "specificity", "support"}}`.

    `averages` has the same for "micro avg", "macro avg" and "weighted avg".
    """

    def __init__(self, rows: Mapping[Label, Row], averages: Mapping[str, Row], digits: int) -> None:
        super().__init__(rows)
        self.averages = dict(averages)
        self._digits = digits

    def to_dict(self) -> dict[Label, Row]:
        """Return the rows of the classes, and then those of the averages."""
        rows = dict(self)
        for name, row in self.averages.items():
            rows[name + "." if name in self else name] = row  # A class may be called "macro avg".
        return rows

    def _cells(self) -> list[list[str]]:
        """Return the table as text: the header, the classes, and the averages."""

        def cell_text(column: str, value: float) -> str:
            digits = 0 if column == "support" and value.is_integer() else self._digits
            return f"{value:,.{digits}f}"

        body = [
            [printable(name), *(cell_text(column, row[column]) for column in _COLUMNS)]
            for name, row in (*self.items(), *self.averages.items())
        ]
        return [["", *_COLUMNS], *body]

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in cells]
        lines.insert(len(self) + 1, "")  # Between the classes and the averages.
        return "\n".join(lines).rstrip()

    def _repr_html_(self) -> str:
        cells = self._cells()
        n_hidden = len(self) - MAX_SHOWN
        if n_hidden > 0:
            placeholder = [f"{n_hidden:,} more"] + ["…"] * len(_COLUMNS)
            cells[MAX_SHOWN + 1 : len(self) + 1] = [placeholder]
        return html_table(cells)


@with_settings
class ClassificationReport(LabelMetric):
    """Precision, recall, F1, specificity and support for each class. It prints as a table.

    zero_division: a ratio's value where it is 0 / 0; "warn" gives 0 and a warning.
    digits: the decimals that are printed.

    >>> report = ClassificationReport().update(["a", "b", "b"], ["a", "a", "b"]).compute()
    >>> report["b"]["recall"], report.averages["macro avg"]["precision"]
    (0.5, 0.75)
    """

    _result: ClassVar[Report]

    zero_division: ZeroDivision = setting(default="warn", check=checks.zero_division)
    digits: int = setting(default=2, check=checks.whole_number(0, 17))

    needs = (ClassCounts(),)
    higher_is_better = None
    _has_interval = False

    def __str__(self) -> str:
        return repr(self.compute()) if self.n_samples else repr(self)

    def _repr_html_(self) -> str | None:
        return self.compute()._repr_html_() if self.n_samples else super()._repr_html_()

    def _columns(self, limit: int | None) -> FrameColumns:
        rows = self.compute().to_dict() if self.n_samples else {}
        columns: FrameColumns = {"class": list(rows)}
        for name in _COLUMNS:
            columns[name] = [row[name] for row in rows.values()]
        return columns

    def _evaluate(self, summary: Summary) -> Values:
        classes = self._classes(summary.statistic(ClassCounts))
        pooled = classes.pooled()
        support, present = classes.outcomes.support, classes.present
        by_class, notes = self._ratios(classes)
        micro, _ = self._ratios(pooled)
        averages = {
            "micro avg": micro[..., 0],
            "macro avg": average_classes(by_class, support, present, "macro"),
            "weighted avg": average_classes(by_class, support, present, "weighted"),
        }
        total_support = pooled.outcomes.support

        def report(slot: int) -> Report:
            table = np.vstack([by_class[:, slot], support[slot]]).T.tolist()
            class_rows = {
                name: _row(numbers)
                for name, numbers, is_present in zip(
                    classes.names, table, present[slot], strict=True
                )
                if is_present
            }
            average_rows = {
                name: _row([*ratios[:, slot].tolist(), total_support.item(slot)])
                for name, ratios in averages.items()
            }
            return Report(class_rows, average_rows, self.digits)

        return Values(object_array([report(slot) for slot in range(len(present))]), notes=notes)

    def _ratios(self, classes: Classes) -> tuple[Floats, list[Note]]:
        """Return an array of (ratio, slot, class), and the warnings for what is undefined."""
        ratios = []
        notes = []
        for name, cls in _RATIOS.items():
            reason = f"the {name} of {cls._undefined_when}"
            filled, undefined_notes = fill_undefined(
                cls().formula(classes.outcomes), classes.present, self.zero_division, 0.0, reason
            )
            ratios.append(filled)
            notes += undefined_notes
        return np.array(ratios), notes


def _row(values: list[float]) -> Row:
    return dict(zip(_COLUMNS, values, strict=True))
