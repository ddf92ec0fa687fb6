"""The classification report."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
import numpy as np

from ..inputs.column import object_array
from ..inputs.vocabulary import Label
from ..results.summary import Summary
from ..results.text import MAX_SHOWN, html_table, printable
from ..results.values import Note, Values
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from ..statistics.counts import ClassCounts, Outcomes
from .class_base import average_classes, fill_undefined
from .labels.base import LabelMetric, ZeroDivision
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
        self.averages, self._digits = dict(averages), digits

    def to_dict(self) -> dict[Label, Row]:
        """The classes, then the averages."""
        return {**self, **{name + "." * (name in self): row for name, row in self.averages.items()}}

    def _cells(self) -> list[list[str]]:
        def shown(column: str, value: float) -> str:
            whole = column == "support" and value.is_integer()
            return f"{value:,.{0 if whole else self._digits}f}"

        body = [
            [printable(name), *(shown(column, row[column]) for column in _COLUMNS)]
            for name, row in (*self.items(), *self.averages.items())
        ]
        return [["", *_COLUMNS], *body]

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in cells]
        return "\n".join([*lines[: len(self) + 1], "", *lines[len(self) + 1 :]]).rstrip()

    def _repr_html_(self) -> str:
        cells, n_hidden = self._cells(), len(self) - MAX_SHOWN
        if n_hidden > 0:
            cells[MAX_SHOWN + 1 : len(self) + 1] = [[f"{n_hidden:,} more", *["…"] * len(_COLUMNS)]]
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

    def _columns(self, limit: int | None) -> dict[str, list[Any]]:
        rows = self.compute().to_dict() if self.n_samples else {}
        return {
            "class": [*rows],
            **{name: [own[name] for own in rows.values()] for name in _COLUMNS},
        }

    def _evaluate(self, summary: Summary) -> Values:
        classes = self._classes(summary.statistics[0])
        counts, present = classes.outcomes, classes.present
        parts = attrs.astuple(counts, recurse=False)
        pooled = Outcomes(*((part * present).sum(axis=1, keepdims=True) for part in parts))
        by_class, notes = self._ratios(counts, present)
        micro, _ = self._ratios(pooled, np.ones(pooled.tp.shape, bool))
        averages = {"micro avg": micro[..., 0]} | {
            f"{name} avg": average_classes(by_class, counts.support, present, name)
            for name in ("macro", "weighted")
        }

        def report(slot: int) -> Report:
            table = np.vstack([by_class[:, slot], counts.support[slot]]).T.tolist()
            rows = {
                n: _row(own)
                for n, own, met in zip(classes.names, table, present[slot], strict=True)
                if met
            }
            total = pooled.support.item(slot)
            means = {name: _row([*own[:, slot].tolist(), total]) for name, own in averages.items()}
            return Report(rows, means, self.digits)

        return Values(object_array([report(slot) for slot in range(len(present))]), notes=notes)

    def _ratios(self, counts: Outcomes, present: Any) -> tuple[Any, list[Note]]:
        ratios, notes = [], []
        for name, kind in _RATIOS.items():
            reason = f"the {name} of {kind._undefined_when}"
            filled, own = fill_undefined(
                kind().formula(counts), present, self.zero_division, 0.0, reason
            )
            ratios.append(filled)
            notes += own
        return np.array(ratios), notes


def _row(values: list[float]) -> Row:
    return dict(zip(_COLUMNS, values, strict=True))
