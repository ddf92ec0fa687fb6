"""The verbs that every metric, set and wrapper shares."""

import base64
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Protocol, Self, TypeVar, cast

import attrs

from .errors import InputError, MergeError, StateError, refusing_damage
from .inputs.arguments import named_arguments
from .intake.intake import Intake, View
from .intake.tracing import COMPILER, LOADED_MODULES, outside_the_graph, untraced
from .kernels.arrays import ArrayLike
from .results.cells import Cells, aligned, column_cells, first_rows, markdown, markdown_text
from .results.evaluation import Result, evaluate_all, warn_of
from .results.long_table import Entry, LongTable, to_long_table
from .results.summary import WHOLE, Scope
from .results.table import to_table
from .results.text import MAX_SHOWN, html_summary
from .results.values import flatten
from .saving import archive, description, migrations, storage
from .saving.files import reading, replacing
from .saving.help import list_settings, note_descriptions
from .saving.locations import FilePath
from .saving.settings import with_settings
from .slots.axes import Axes
from .state.plan import AccumulatorPlan, MetricPlan, Unsaved
from .state.state import State

A = TypeVar("A", bound="Accumulator")
R_co = TypeVar("R_co", covariant=True)

_QUICK_BYTES = 2**24  # Up to this size, a state is evaluated just to be shown.
_MAX_ROWS_SHOWN = 80  # Of the long table, by `str` and in a notebook.

if TYPE_CHECKING:
    import pandas as pd


class _Gives(Protocol[R_co]):
    """Lets a type checker find the type that `compute()` returns, from a class's `_result`."""

    @property
    def _result(self) -> R_co: ...
    @property
    def _intake(self) -> Intake | View: ...
    @property
    def _value_of(self) -> Callable[..., object]: ...


@with_settings
class Accumulator:
    """Anything that is updated with batches, merged, and computed. Threads may share one."""

    _summary_text = __doc__
    _result: ClassVar[Any]  # Its type is that of `compute()`.
    _is_by_step: ClassVar[bool] = False  # Whether its tables have a row for each step.

    def __init_subclass__(cls) -> None:
        description.register(cls)
        note_descriptions(cls)
        list_settings(cls)

    def __attrs_post_init__(self) -> None:
        self._check_settings()
        self._intake: Intake | View
        self._empty: State  # Never changed. It has the plan, and blank states are made from it.
        empty = State.from_plan(AccumulatorPlan(self._plan_detached(Axes())))
        self._set_private(_empty=empty, _intake=self._new_intake(empty.blank()))

    def update(
        self,
        y_true: ArrayLike,
        y_pred: ArrayLike = None,
        *,
        y_score: ArrayLike = None,
        sample_weight: ArrayLike = None,
        mask: ArrayLike = None,
        groups: ArrayLike = None,
        step: ArrayLike = None,
        units: ArrayLike = None,
        per: ArrayLike = None,
        scale: ArrayLike = None,
    ) -> Self:
        """Add a batch. If it is refused, with `InputError`, nothing has changed.

        Score metrics read `y_score` if it is given. `mask` keeps what is True. `groups`, `step`
        and `units` are for `Grouped`, `Windowed` and `ConfidenceInterval`; `per` names each row's
        item or query; and `scale` is for `MeanAbsoluteScaledError`.
        """
        arguments = {"y_true": y_true, "y_pred": y_pred}
        is_pair = (
            y_score is sample_weight is mask is groups is step is units is per is scale is None
        )
        if y_pred is None or not is_pair:
            arguments = named_arguments(
                y_true, y_pred, y_score, sample_weight, mask, groups, step, units, per, scale
            )
        if COMPILER in LOADED_MODULES:  # `untraced` would add a tenth to a small batch.
            outside_the_graph(self._intake.update, arguments)
        else:
            self._intake.update(arguments)
        return self

    @untraced
    def update_and_compute(
        self: _Gives[R_co],
        y_true: ArrayLike,
        y_pred: ArrayLike = None,
        *,
        y_score: ArrayLike = None,
        sample_weight: ArrayLike = None,
        mask: ArrayLike = None,
        groups: ArrayLike = None,
        step: ArrayLike = None,
        units: ArrayLike = None,
        per: ArrayLike = None,
        scale: ArrayLike = None,
    ) -> R_co:
        """Add a batch, and return the value of that batch alone."""
        arguments = named_arguments(
            y_true, y_pred, y_score, sample_weight, mask, groups, step, units, per, scale
        )
        batch_alone = self._intake.update_apart(arguments)
        return cast(R_co, self._value_of(evaluate_all(batch_alone), False))

    @untraced
    def merge(self, other: "Accumulator") -> Self:
        """Add the rows of another accumulator with the same settings, which stays as it is."""
        theirs = other._plain() if isinstance(other, Accumulator) else other
        if not isinstance(theirs, Accumulator) or theirs._empty not in self._empty.known_to_match:
            if difference := description.difference(self._plain(), theirs, merging=True):
                raise MergeError(f"Cannot merge: {difference}. Build both with the same settings.")
            self._empty.known_to_match.add(theirs._empty)
        self._intake.merge(other._intake)
        return self

    @untraced
    def compute(self: _Gives[R_co]) -> R_co:
        """Return the value of all rows so far. It changes nothing."""
        return cast(R_co, self._value_of(self._intake.read(evaluate_all), False))

    @untraced
    def compute_flat(self, prefix: str = "", sep: str = "/") -> dict[str, float]:
        """Return every number under a flat key, for loggers. Curves and matrices are left out.

        A `prefix` that ends in a letter or digit is followed by `sep`.
        """
        if prefix[-1:].isalnum():
            prefix += sep
        tree = self._value_of(self._intake.read(evaluate_all), flat=True)
        flat = flatten(tree, None, sep, {})
        return {prefix + key: value for key, value in flat.items()}

    def to_columns(self, *, long: bool = False) -> dict[str, list[Any]]:
        """Return the columns of a data frame: any step and group keys, "rows", and each flat value.

        A curve or a confusion matrix on its own gives its points or its cells instead.

        Args:
            long: gives a row for each group, step, model and metric. Differences then have Holm's
                `adjusted_p_value`, among the rows of the same metric, and a `verdict`.
        """
        if not long:
            return self._plain()._columns(None)
        table = self._long_table()
        if table.left_out and not table.rows:
            raise InputError("A long table holds numbers, and this has none. Use compute().")
        return table.to_columns()

    def to_pandas(self, *, long: bool = False) -> "pd.DataFrame":
        """Return `to_columns(long=long)` as a data frame."""
        import pandas as pd

        return pd.DataFrame(self.to_columns(long=long))

    def to_markdown(self) -> str:
        """Return the long table as Markdown, with numbers rounded as their intervals warrant.

        A curve or a confusion matrix on its own gives its points or its cells instead.
        """
        table = self._long_table()
        if table.left_out and not table.rows:
            return markdown(column_cells(self.to_columns()))
        cells, notes = first_rows(table, len(table.rows))
        return "\n\n".join([markdown(cells), *map(markdown_text, notes)])

    def _columns(self, limit: int | None) -> dict[str, list[Any]]:
        return to_table(self, self._is_by_step, limit).to_columns()

    def _long_table(self) -> LongTable:
        plain = self._plain()
        return to_long_table(plain, plain._is_by_step)

    def _readable(self) -> tuple[Cells, list[str]]:
        """Return the first rows of its table as text, and sentences on what they leave out."""
        table = self._long_table()
        if table.rows:
            return first_rows(table, _MAX_ROWS_SHOWN)
        cells = column_cells(self._plain()._columns(MAX_SHOWN + 1))
        notes = ["There are more rows: to_pandas() gives all."] if cells[MAX_SHOWN + 1 :] else []
        return cells[: MAX_SHOWN + 1], notes

    def __str__(self) -> str:
        if self._intake is not None and self.n_samples:
            with suppress(InputError):
                table = self._long_table()
                if table.rows:
                    cells, notes = first_rows(table, _MAX_ROWS_SHOWN)
                    return "\n".join([aligned(cells), *notes])
        return repr(self)

    def _repr_html_(self) -> str | None:
        n_bytes = self._intake.read(State.nbytes)
        cells: Cells = []
        notes = [] if n_bytes < _QUICK_BYTES else ["It is large: call to_pandas() to see it."]
        if self.n_samples and n_bytes < _QUICK_BYTES:
            with warnings.catch_warnings(action="ignore"), suppress(InputError):
                cells, notes = self._readable()
        caption = f"{Accumulator.__repr__(self._plain()):.300}: {self.n_samples:,} rows"
        return html_summary(caption, cells, notes)

    @property
    @untraced
    def n_samples(self) -> int:
        """How many rows were kept, whatever their weights."""
        return self._intake.read(State.n_samples)

    @untraced
    def reset(self) -> Self:
        """Forget all rows."""
        self._intake.replace(self._empty.blank())
        return self

    @untraced
    def copy(self) -> Self:
        """Return an independent accumulator with the same settings and rows."""
        return self._holding(self._intake.read(State.copy))

    def to_bytes(self) -> bytes:
        """Return the settings and the state, for `from_bytes`."""
        buffer = io.BytesIO()
        self._write(buffer)
        return buffer.getvalue()

    def save(self, path: FilePath) -> None:
        """Write settings and state, for `load`. An interrupted save leaves the old file whole."""
        with replacing(path) as file:
            self._write(file)

    def state_dict(self) -> dict[str, Any]:
        """Return the settings and the state as plain values, for checkpoints."""
        state = base64.b64encode(self.to_bytes()).decode()
        return {"class": type(self._plain()).__name__, "state": state}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> Self:
        """Replace the state with one that was saved under the same settings."""
        saved = from_state_dict(state_dict)
        if difference := description.difference(self._plain(), saved):
            raise StateError(f"Cannot load this state: {difference}. Use the same settings.")
        self._intake.replace(self._empty.with_contents_of(saved._intake.state))
        return self

    def __reduce__(self) -> tuple[object, ...]:
        unsaved = [plan.metric._unsaved() for plan in self._plans if not plan.baseline]
        return _unpickle, (self.to_bytes(), unsaved)

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self.copy()

    def __repr__(self) -> str:
        shown = []
        for field in sorted(description.fields_of(self), key=lambda field: field.kw_only):
            value = getattr(self, field.name)
            if field.alias == "name" and value == self._own_name():
                continue
            is_required = field.default is attrs.NOTHING
            if is_required or description.describe(value) != description.describe(field.default):
                shown.append(f"{field.alias}={value!r:.400}")
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def _key(self) -> str | None:
        """Return its key in a `MetricSet` that is given a list."""
        return None

    @classmethod
    def _default_name(cls) -> str:
        words = re.sub(r"(?<!^)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", cls.__name__)
        return words.lower()

    def _own_name(self) -> str:
        """Return its name, unless it is given one."""
        return self._default_name()

    def _check_settings(self) -> None:
        """Raise for settings that are fine apart but not together."""

    def _plan(self, axes: Axes) -> list[MetricPlan]:
        """Return a plan for each of its metrics, under the wrappers that `axes` describes."""
        raise NotImplementedError

    def _plan_detached(self, axes: Axes) -> list[MetricPlan]:
        """Return plans that refer to a twin without a state: a cycle would delay freeing ours."""
        return self._with_intake(None)._plan(axes)

    def _arrange(
        self, results: Iterator[Result], scope: Scope, flat: bool, named: bool
    ) -> list[object]:
        """Return its value for each step and group of the scope, in the shape of its wrappers.

        Args:
            results: it takes one from here for each of its plans.
            scope: the steps and groups that values are wanted for.
            flat: gives each value as a tree of floats, to be flattened.
            named: says that a set has named it, so that it need not add its own name to that tree.
        """
        raise NotImplementedError

    def _entries(self, outer: Entry) -> Iterator[Entry]:
        """Yield an entry for each metric that has values. `outer` is where it stands itself."""
        raise NotImplementedError

    def _value_of(self, results: list[Result], flat: bool) -> Any:
        """Return its value over all rows, from its plans' results, and issue their warnings."""
        (value,) = self._arrange(iter(results), WHOLE, flat, False)
        warn_of(results)
        return value

    @property
    def _plans(self) -> Sequence[MetricPlan]:
        return self._empty.plans

    def _plain(self) -> "Accumulator":
        """Return what it is saved and compared as: itself, or the metric inside a `Deferred`."""
        return self

    def _new_intake(self, state: State) -> Intake:
        return Intake(state)

    def _blank(self) -> Self:
        return self._holding(self._empty.blank())

    def _holding(self, state: State) -> Self:
        """Return an accumulator with our settings and this state."""
        return self._with_intake(self._new_intake(state))

    def _with_intake(self, intake: Intake | View | None) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _intake=intake)
        return twin

    def _set_private(self, **attributes: object) -> None:
        """Set attributes, although the class is frozen."""
        self.__dict__.update(attributes)

    def _write(self, file: BinaryIO) -> None:
        def write(state: State) -> None:
            channels, arrays = storage.export(state)
            header = {**description.describe(self._plain()), "channels": channels}
            archive.write(file, header, arrays)

        self._intake.read(write)


def merge(accumulators: Iterable[A]) -> A:
    """Return a new accumulator with the rows of all the given ones, which stay as they are."""
    remaining = iter(accumulators)
    first = next(remaining, None)
    if not isinstance(first, Accumulator):
        raise MergeError(f"Pass one or more accumulators to merge; the first was {first!r:.80}.")
    total = first.copy()
    for accumulator in remaining:
        total.merge(accumulator)
    return total


def from_bytes(data: bytes) -> Any:
    """Return the accumulator that `to_bytes` described. Raises `StateError` for anything else."""
    with refusing_damage():
        return _read(io.BytesIO(data))


def from_state_dict(state_dict: Mapping[str, Any]) -> Any:
    with refusing_damage():
        return from_bytes(base64.b64decode(state_dict["state"], validate=True))


def load(path: FilePath) -> Any:
    """Return the accumulator that `save` wrote. Raises `StateError` for any other file."""
    with reading(path) as file, refusing_damage():
        return _read(file if file.seekable() else io.BytesIO(file.read()))


def blank_copy(accumulator: A) -> A:
    """Return an accumulator with the same settings and no rows."""
    if not isinstance(accumulator, Accumulator):
        hint = " Call the class to make one." if isinstance(accumulator, type) else ""
        raise InputError(f"{accumulator!r:.80} is not a metric, set or wrapper.{hint}")
    return accumulator._blank()


def _read(file: BinaryIO, unsaved: Sequence[Unsaved] = ()) -> Accumulator:
    opened = archive.Archive(file)
    functions = [function for _, function in unsaved if function is not None]
    saved = {key: opened.header[key] for key in ("class", "settings")}
    built = description.build(saved, iter(functions)) if functions else description.template(saved)
    accumulator: Accumulator = built._blank()
    restore = migrations.restore_version_1 if opened.version == 1 else storage.restore
    restore(accumulator._intake.owner.state, opened.header["channels"], opened.array)
    opened.finish()
    return accumulator


def _unpickle(data: bytes, unsaved: Sequence[Unsaved]) -> Accumulator:
    """Rebuild a pickled accumulator. Pickles name this function, so it must stay here."""
    for cls, _ in unsaved:
        if cls is not None:
            description.register(cls)
    with refusing_damage():
        return _read(io.BytesIO(data), unsaved)
