"""Puts the outcome of a comparison into a table, and into words."""

import math
from typing import NamedTuple, TypeAlias

from ..results.text import interval_text, number_text, printable
from ..values import Difference

# A table of text: its header, and then its rows.
Cells: TypeAlias = list[list[str]]


class Verdict(NamedTuple):
    """How one model compares with the baseline on one value of a metric."""

    model: str
    name: str
    difference: Difference
    higher_is_better: bool | None

    @property
    def outcome(self) -> str:
        """Return the verdict in a word, which takes a side only if the whole interval does."""
        low, high = self.difference.low, self.difference.high
        if math.isnan(low):
            return "undefined"
        is_higher, is_lower = low > 0, high < 0
        if not is_higher and not is_lower:
            return "unclear"
        if self.higher_is_better is None:
            return "higher" if is_higher else "lower"
        return "better" if is_higher == self.higher_is_better else "worse"


def verdict_cells(verdicts: list[Verdict], baseline: str) -> Cells:
    """Return a table with a row for each verdict. A lone candidate is named in the header."""
    models = list(dict.fromkeys(verdict.model for verdict in verdicts))
    has_one_candidate = len(models) == 1
    candidate = printable(models[0]) if has_one_candidate else "value"
    cells = [["model", "metric", printable(baseline), candidate, "difference", "interval", "p", ""]]
    for verdict in verdicts:
        result = verdict.difference
        row = [
            printable(verdict.model),
            printable(verdict.name),
            number_text(result.baseline, 4),
            number_text(result.candidate, 4),
            number_text(result.difference, 4),
            interval_text(result.low, result.high),
            f"{result.p_value:.2g}",
            verdict.outcome,
        ]
        cells.append(row)
    if has_one_candidate:
        return [row[1:] for row in cells]
    return cells


def verdict_sentences(verdicts: list[Verdict], baseline: str) -> list[str]:
    """Return a sentence for each model and outcome, which lists the values with that outcome."""
    sentences = []
    for model in dict.fromkeys(verdict.model for verdict in verdicts):
        names_by_outcome: dict[str, list[str]] = {}
        for verdict in verdicts:
            if verdict.model == model:
                names_by_outcome.setdefault(verdict.outcome, []).append(verdict.name)
        for outcome in ("better", "worse", "higher", "lower"):
            if outcome in names_by_outcome:
                names = ", ".join(names_by_outcome[outcome])
                sentences.append(f"{model} is clearly {outcome} than {baseline} in {names}.")
        if "unclear" in names_by_outcome:
            names = ", ".join(names_by_outcome["unclear"])
            sentences.append(f"These rows cannot tell {model} from {baseline} in {names}.")
    return sentences
