"""Lists the classes of detected boxes, from the worst up."""

from collections.abc import Mapping

from ..metrics.base import Metric
from ..metrics.detection import DetectionAveragePrecision
from ..results.cells import Cells
from ..results.text import number_text, printable


def class_tables(metrics: Mapping[str, Metric]) -> dict[str, Cells]:
    """Return a table for each detection metric that has true boxes, by its key."""
    tables = {}
    for key, metric in metrics.items():
        if isinstance(metric, DetectionAveragePrecision):
            rows = [
                [printable(label), f"{weight:,.10g}", *map(number_text, values)]
                for label, weight, *values in metric._classes_from_worst()
            ]
            if rows:
                tables[key] = [["class", "true boxes", "AP", "AP 50", "AP 75"], *rows]
    return tables
