"""The drift between two states of distributions, inside any sets and wrappers."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from ..accumulator import Accumulator
from ..errors import ApproximationWarning, MergeError, Remedy, UndefinedMetricWarning, warn
from ..inference.distances import (
    UNDEFINED,
    drift_of_categories,
    drift_of_measurements,
    share_moved_by_float32,
)
from ..inputs.column import object_array
from ..metrics.base import LOOSE_BOUND
from ..metrics.distributions import Categories, Distribution, DistributionMetric, Measurements
from ..results.evaluation import Result
from ..results.summary import WHOLE, Key, Readout, Summary, sorted_keys
from ..results.table import group_names
from ..results.values import Values
from ..state.state import State
from ..values import Drift
from .grouped import Grouped
from .metric_set import MetricSet
from .windowed import Windowed

_MAX_NAMED = 3  # Of the places that a warning concerns.


class _ByGroup(NamedTuple):
    inner: "_Layout"


# Where an accumulator's distributions are. Windows and other metrics are left out.
_Layout: TypeAlias = "DistributionMetric | _ByGroup | dict[str, _Layout]"


class Pair(NamedTuple):
    """One column's two distributions, in one group if there are groups."""

    path: tuple[Key, ...]  # The members and the group that lead to it.
    reference: Distribution
    current: Distribution
    drift: Drift
    ks_slack: float  # How far binning may have lowered `drift.ks`.


def drift(reference: Accumulator, current: Accumulator) -> Any:
    """Return the `Drift` between two `Histogram`s, or two `ValueCounts`. It needs no rows.

    Inside `Grouped`, `MetricSet` or `MultiTask` it gives a dict, without a set's other metrics.
    A window counts as its rows. Where either side has no rows, the figures are NaN.

    >>> from skigen_stream import Histogram
    >>> moved = drift(Histogram().update([1, 2, 3, 4]), Histogram().update([3, 4, 5, 6]))
    >>> moved.ks, moved.wasserstein
    (0.5, 2.0)
    """
    pairs = pairs_of(reference, current)
    warn_of_pairs(list(each_pair(pairs)))
    return _drifts_of(pairs)


def pairs_of(reference: Accumulator, current: Accumulator) -> Any:
    """Return a `Pair`, or dicts of them in the shape of the sets and groups."""
    layout = _required_layout(reference, "reference")
    _require_alike(layout, _required_layout(current, "current"), ())
    _require_same_group_columns(reference, current)
    return _paired(layout, distributions_of(reference), distributions_of(current), ())


def each_pair(pairs: Any) -> Iterator[Pair]:
    """Yield every `Pair` in what `pairs_of` returned."""
    if isinstance(pairs, Pair):
        yield pairs
    else:
        for part in pairs.values():
            yield from each_pair(part)


def _drifts_of(pairs: Any) -> Any:
    if isinstance(pairs, Pair):
        return pairs.drift
    return {key: _drifts_of(part) for key, part in pairs.items()}


# Whether two accumulators can be compared


def _required_layout(accumulator: object, side: str) -> _Layout:
    layout = _layout_of(accumulator._plain()) if isinstance(accumulator, Accumulator) else None
    if layout is None:
        raise MergeError(
            f"Cannot measure drift: {side} ({type(accumulator).__name__}) holds no distribution. "
            "Pass Histogram().update(values) for numbers, or ValueCounts().update(values)."
        )
    return layout


def _layout_of(accumulator: Accumulator) -> "_Layout | None":
    if isinstance(accumulator, Windowed):
        return _layout_of(accumulator.metric)
    if isinstance(accumulator, Grouped):
        inner = _layout_of(accumulator.metric)
        return None if inner is None else _ByGroup(inner)
    if isinstance(accumulator, MetricSet):
        members = {key: _layout_of(member) for key, member in accumulator._members.items()}
        return {key: layout for key, layout in members.items() if layout is not None} or None
    return accumulator if isinstance(accumulator, DistributionMetric) else None


def _require_alike(reference: _Layout, current: _Layout, path: tuple[Key, ...]) -> None:
    if _described(reference) != _described(current):
        raise MergeError(
            f"Cannot measure drift: {_shown(path) or 'it'} is {_described(reference):.200} in the "
            f"reference and {_described(current):.200} in the current state. Build both alike; "
            "pooled() takes away a Grouped, and set[key] picks a member."
        )
    if isinstance(reference, _ByGroup) and isinstance(current, _ByGroup):
        _require_alike(reference.inner, current.inner, path)
    if isinstance(reference, dict) and isinstance(current, dict):
        for key in reference:
            _require_alike(reference[key], current[key], (*path, key))


def _described(layout: _Layout) -> str:
    if isinstance(layout, dict):
        return f"a set of {sorted(layout)}"
    return "Grouped" if isinstance(layout, _ByGroup) else type(layout).__name__


def _require_same_group_columns(reference: Accumulator, current: Accumulator) -> None:
    old, new = group_columns_of(reference), group_columns_of(current)
    if old and new and old != new:
        raise MergeError(
            f"Cannot measure drift: the reference is grouped by {old}, and the current state by "
            f"{new}. Group both by the same columns, in the same order."
        )


def group_columns_of(accumulator: Accumulator) -> list[str]:
    """Return the names of the columns that it is grouped by, as far as it knows them."""
    column = getattr(accumulator._plain(), "column", None)
    return list(group_names(accumulator)) or ([] if column is None else [column])


# Reading them, and measuring


def distributions_of(accumulator: Accumulator) -> Any:
    """Return what `compute()` would, with a `Distribution` for each value that is one."""
    results = accumulator._intake.read(_read_distributions)
    (nested,) = accumulator._arrange(iter(results), WHOLE, False, False)
    return nested


def _read_distributions(state: State) -> list[Result]:
    readouts = {channel: Readout(channel, by_step=False) for channel in state.channels}
    results = []
    for plan in state.plans:
        readout, metric = readouts[state.channel_of(plan)], plan.metric
        summary = None
        if isinstance(metric, DistributionMetric):
            summary = readout.summary(plan.needs)
            evaluate = partial(_as_values, metric)
            plan = plan._replace(evaluate=evaluate, without_rows=metric._empty_distribution)
        results.append(Result(plan, readout, [] if summary is None else [summary]))
    return results


def _as_values(metric: DistributionMetric, summary: Summary) -> Values:
    return Values(object_array(metric._distributions(summary)))


def _paired(layout: _Layout, reference: Any, current: Any, path: tuple[Key, ...]) -> Any:
    """Pair two results of `distributions_of`. Either is None for a group that it lacks."""
    if isinstance(layout, DistributionMetric):
        empty = layout._empty_distribution()
        return measured(reference or empty, current or empty, path)
    reference, current = reference or {}, current or {}
    if isinstance(layout, _ByGroup):
        layout = dict.fromkeys(sorted_keys(reference, current), layout.inner)
    return {
        key: _paired(inner, reference.get(key), current.get(key), (*path, key))
        for key, inner in layout.items()
    }


def measured(reference: Distribution, current: Distribution, path: tuple[Key, ...]) -> Pair:
    """Return the pair of two distributions of one kind, with their drift."""
    if not reference.n_rows or not current.n_rows:
        return Pair(path, reference, current, UNDEFINED, 0.0)
    if isinstance(reference, Measurements) and isinstance(current, Measurements):
        return Pair(path, reference, current, *drift_of_measurements(reference, current))
    assert isinstance(reference, Categories)
    assert isinstance(current, Categories)
    examples = [next(iter(side.counts)) for side in (reference, current) if side.counts]
    if len(set(map(type, examples))) > 1:
        raise MergeError(
            f"Cannot measure drift: {_shown(path) or 'it'} has text on one side and numbers on "
            f"the other ({examples[0]!r:.40} and {examples[1]!r:.40}), so that no value could "
            "match. Give both the same type.",
            Remedy.NUMBERS_AS_TEXT,
        )
    return Pair(path, reference, current, drift_of_categories(reference, current), 0.0)


def warn_of_pairs(pairs: Sequence[Pair]) -> None:
    """Issue one warning for each kind of doubt, whichever pairs it concerns."""
    problems: dict[str, list[Pair]] = {}
    for pair in pairs:
        if problem := _why_undefined(pair):
            problems.setdefault(problem, []).append(pair)
    sentences = [f"{problem}{_places(affected)}." for problem, affected in problems.items()]
    if not pairs:
        sentences = ["Drift is undefined, as neither side has rows."]
    if sentences:
        warn(*sentences, category=UndefinedMetricWarning)
    if coarse := [pair for pair in pairs if pair.ks_slack > LOOSE_BOUND]:
        slack = max(pair.ks_slack for pair in coarse)
        warn(
            f"Binning may have lowered ks by up to {slack:.2g}{_places(coarse)}.",
            Remedy.MORE_BINS,
            category=ApproximationWarning,
        )
    if rounded := [pair for pair in pairs if _differs_in_precision(pair)]:
        warn(
            f"One side has as float32 the values that the other has as float64{_places(rounded)}, "
            "and that rounding counts as drift. Cast both sides to float32."
        )
    if uneven := [pair for pair in pairs if _differs_in_counting_missing(pair)]:
        warn(
            f'One side counted missing values, and the other has nan_policy="omit"'
            f"{_places(uneven)}, so psi and jensen_shannon count them as drift. Build both alike."
        )


def _differs_in_precision(pair: Pair) -> bool:
    if not isinstance(pair.reference, Measurements) or not isinstance(pair.current, Measurements):
        return False
    old, new = pair.reference.bins, pair.current.bins
    return max(share_moved_by_float32(old, new), share_moved_by_float32(new, old)) > LOOSE_BOUND


def _differs_in_counting_missing(pair: Pair) -> bool:
    sides = pair.reference, pair.current
    return any(side.omits_missing for side in sides) and any(side.missing for side in sides)


def _why_undefined(pair: Pair) -> str | None:
    sides = {"reference": pair.reference, "current": pair.current}
    for name, side in sides.items():
        if not side.n_rows:
            return f"Drift is undefined, as the {name} side has no rows"
    for name, side in sides.items():
        if isinstance(side, Measurements) and not len(side.bins.low):
            return f"ks and wasserstein are undefined, as all the {name} values are missing"
    return None


def _places(pairs: Sequence[Pair]) -> str:
    """Return the words that say which pairs are meant; none where there is only the one."""
    if not pairs[0].path:
        return ""
    named = ", ".join(_shown(pair.path) for pair in pairs[:_MAX_NAMED])
    more = f" and {len(pairs) - _MAX_NAMED:,} more" if len(pairs) > _MAX_NAMED else ""
    return f", in {named}{more}"


def _shown(path: tuple[Key, ...]) -> str:
    return "/".join(f"{key!r:.60}" for key in path)
