"""Puts the verdicts of a comparison's long table into tables, and into words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..results.cells import Cells
from ..results.long_table import Row
from ..results.rounding import rounded, rounded_interval, rounded_p_value
from ..results.summary import ALL
from ..results.text import printable
from ..results.values import key_texts
from ..values import Difference

_MAX_LISTED = 20


def is_undefined(row: Row) -> bool:
    """Return whether a difference has no interval, and so no verdict."""
    return math.isnan(row.estimate.low)


def outcome(row: Row, is_adjusted: bool = False) -> str:
    """Return the row's verdict, by its own p-value or its adjusted one; or "undefined"."""
    if is_undefined(row):
        return "undefined"
    return (row.verdict if is_adjusted else row.own_verdict) or ""


def value_name(row: Row) -> str:
    """Return the row's metric, and its group and step if it has those."""
    keys = [key for key in (row.group, row.step) if key is not ALL]
    if row.step is None:
        keys.pop()
    return "/".join([row.metric, *(key_texts([key], "/")[0] for key in keys)])


def group_names(rows: Iterable[Row]) -> dict[object, str]:
    """Return the name of each of the rows' groups, as flat keys have it."""
    groups = list(dict.fromkeys(row.group for row in rows if row.group is not ALL))
    return dict(zip(groups, key_texts(groups, "/"), strict=True))


def listed(names: Sequence[str]) -> str:
    """Return the names as a list in a sentence, which counts any that it has no room for."""
    n_more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + (f" and {n_more:,} more" if n_more > 0 else "")


def estimate_text(estimate: float, low: float, high: float) -> str:
    """Return a number and its interval, with the digits that the interval warrants."""
    return f"{rounded(estimate, low, high)} {rounded_interval(low, high)}".strip()


def verdict_cells(rows: list[Row], baseline: str) -> Cells:
    """Return a table with a row for each difference. A lone candidate is named in the header."""
    models = list(dict.fromkeys(row.model for row in rows))
    has_one_candidate = len(models) == 1
    candidate = printable(models[0]) if has_one_candidate else "value"
    cells = [["model", "metric", printable(baseline), candidate, "difference", "interval", "p", ""]]
    for row in rows:
        result = row.value
        assert isinstance(result, Difference)
        ends = result.low, result.high
        numbers = result.baseline, result.candidate, result.difference
        cells.append(
            [
                printable(row.model),
                printable(value_name(row)),
                *(rounded(number, *ends) for number in numbers),
                rounded_interval(*ends),
                rounded_p_value(result.p_value),
                outcome(row),
            ]
        )
    if has_one_candidate:
        return [line[1:] for line in cells]
    return cells


def verdict_sentences(rows: list[Row], baseline: str) -> list[str]:
    """Return a sentence for each model and outcome, which lists the values with that outcome."""
    wordings = {
        word: f"{{model}} is clearly {word} than {{baseline}} in {{names}}."
        for word in ("worse", "better", "higher", "lower")
    }
    wordings["unclear"] = "These rows cannot tell {model} from {baseline} in {names}."
    wordings["undefined"] = "The difference of {model} from {baseline} is undefined in {names}."
    names: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for row in rows:
        names[row.model, outcome(row)].append(value_name(row))
    return [
        wording.format(model=model, baseline=baseline, names=listed(names[model, word]))
        for word, wording in wordings.items()
        for model in dict.fromkeys(row.model for row in rows)
        if names[model, word]
    ]


def group_sentences(rows: list[Row], verdicts: Sequence[str]) -> list[str]:
    """Return a sentence for each model that names its groups with one of these adjusted verdicts.

    The clearest come first.
    """
    groups = group_names(rows)
    found = [row for row in rows if row.group is not ALL and row.verdict in verdicts]
    metrics: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(found, key=lambda row: row.adjusted_p_value):
        assert row.pairing is not None
        claim = f"{row.pairing.model} is clearly {row.verdict} than {row.pairing.baseline}"
        group = groups[row.group] + ("" if row.step is None else f" at step {row.step}")
        metrics[claim][group].append(row.metric)
    sentences = []
    for claim, by_group in metrics.items():
        where = "the group" if len(by_group) == 1 else f"{len(by_group):,} groups:"
        names = [f"{group} ({listed(names)})" for group, names in by_group.items()]
        sentences.append(f"{claim} in {where} {listed(names)}.")
    return sentences
