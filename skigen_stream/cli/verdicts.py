"""What a comparison says, as a table and in words."""

import math
from typing import NamedTuple

from ..results.text import interval_text, number_text, printable
from ..values import Difference

Cells = list[list[str]]


class Verdict(NamedTuple):
    model: str
    name: str
    difference: Difference
    higher_is_better: bool | None

    @property
    def word(self) -> str:
        """ "better" or "worse" only if the whole interval is."""
        low, high = self.difference.low, self.difference.high
        if math.isnan(low):
            return "undefined"
        if not (low > 0 or high < 0):
            return "unclear"
        if self.higher_is_better is None:
            return "higher" if low > 0 else "lower"
        return "better" if (low > 0) == self.higher_is_better else "worse"


def cells_of(verdicts: list[Verdict], baseline: str) -> Cells:
    """A header, and a row for each value. The model has a column unless there is only one."""
    models = list(dict.fromkeys(own.model for own in verdicts))
    candidate = printable(models[0]) if len(models) == 1 else "value"
    head = ["model", "metric", printable(baseline), candidate, "difference", "interval", "p", ""]
    rows = [
        [
            *map(printable, (own.model, own.name)),
            *(number_text(value, 4) for value in own.difference[:3]),
            interval_text(own.difference.low, own.difference.high),
            f"{own.difference.p_value:.2g}",
            own.word,
        ]
        for own in verdicts
    ]
    return [row[len(models) == 1 :] for row in (head, *rows)]


def sentences_of(verdicts: list[Verdict], baseline: str) -> list[str]:
    sentences = []
    for model in dict.fromkeys(own.model for own in verdicts):
        names: dict[str, list[str]] = {}
        for own in verdicts:
            if own.model == model:
                names.setdefault(own.word, []).append(own.name)
        sentences += [
            f"{model} is clearly {word} than {baseline} in {', '.join(names[word])}."
            for word in ("better", "worse", "higher", "lower")
            if word in names
        ]
        if "unclear" in names:
            listed = ", ".join(names["unclear"])
            sentences.append(f"These rows cannot tell {model} from {baseline} in {listed}.")
    return sentences
