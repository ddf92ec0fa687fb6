"""The exceptions and warnings of the library."""

import enum
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias


class Remedy(enum.Enum):
    """Advice that names a keyword of ours: that keyword, and the words. The command has its own."""

    OMIT_MISSING = "nan_policy", 'To leave such rows out, pass nan_policy="omit".'
    MEND_OR_MASK = "mask", "Mend those rows, or drop them with mask."
    CLIP_OR_MASK = "mask", "Clip them, or drop them with mask."
    TEXT_OR_MASK = "mask", 'Give each row a text ("" if it is empty), or drop those rows with mask.'
    FLATTEN = "flatten", "To make every element a sample, pass flatten=True."
    NO_INTERVAL = None, "Put it in a MetricSet beside the ConfidenceInterval."
    FROM_LOGITS = "from_logits", "If these are logits, pass from_logits=True."
    RAW_SCORES = None, "Other scores suit only ranking metrics, and label metrics with a threshold."
    CONFIDENCE = (
        "confidence",
        "If a score is the predicted label's probability, use a calibration metric with "
        "confidence=True.",
    )
    TRUTH = "truth", "If the truth is in another file or table, pass that as truth=."
    ON = "on", "To pair them by a key column, pass on=."
    FILE_ORDER = (
        "file_order",
        'Pass file_order="natural" to go by their numbers, or "text" to keep this order.',
    )
    NAME_TRUTH = "y_true", "Name the truth's column with y_true."
    NAME_PREDICTIONS = "y_pred", "Name the predictions' column with y_pred or y_score."
    HEADER = "header", "If that is so, pass header=True."
    NO_HEADER = "header", "If there is no header, pass header=False, which numbers columns from 0."
    ONE_HEADER = (
        "header",
        "If just one file has a header, pass header=False, and name that file's column.",
    )
    SHEET = "sheet", "To choose, pass sheet=."
    COMPARE = None, "If they are two models' scores, use Comparison."
    UNPAIRED = "paired", "If they are meant to be independent rows, pass paired=False."
    NOT_FROM_LOGITS = "from_logits", "For those, leave out from_logits."
    THRESHOLD = "threshold", "If these are scores, pass threshold=0.5."
    ONE_HOT = (
        "one_hot",
        "If each row has one true class, pass one_hot=True. "
        "If these are scores of several labels a row, pass threshold=0.5.",
    )
    OMIT_NONFINITE = "nonfinite", 'To leave such values out and count them, pass nonfinite="omit".'
    THRESHOLD_OR_LABELS = (
        "threshold",
        "Pass threshold=0.5, or pass labels as y_pred beside y_score.",
    )
    NAME_COLUMNS = "labels", "Name the columns with labels=[...]."
    ONE_KIND = (
        "pos_label",
        "Use one kind in y_true, y_pred and pos_label. "
        "With class scores, name the columns with labels=[...].",
    )
    ATTEMPTS = (
        "per",
        "Pass (problems, attempts), or a row for each attempt with its problem as per=.",
    )
    UNICODE_TOKENS = "tokenize", 'To keep them, make each Rouge with tokenize="unicode".'
    ONE_REFERENCE = None, "Pass one reference, or leave the error rates out of the set."
    NAME_THE_IDS = (
        "labels",
        'For ids or class scores, name the tags in order: labels=["O", "B-PER", ...].',
    )
    ALL_RATINGS = "labels", "To count those too, list every rating in labels."
    ADD_LABEL = "labels", "Add it to labels."
    IGNORE_LABEL = "ignore_index", "Or drop its rows with ignore_index."
    AVERAGE_FEWER = "average_over", "To average fewer classes, pass average_over."
    POS_LABEL = "pos_label", "Pass pos_label to name the positive class."
    POS_LABEL_IS = "pos_label", "pos_label is"
    BINARY_NEEDS = "average", 'average="binary" needs'
    AVERAGE = "average", 'Pass average="macro", "micro", "weighted" or None.'
    ZERO_DIVISION = "zero_division", "Set zero_division to choose."
    MAX_BINS = "max_bins", "See bounds(), or raise max_bins."
    MORE_BINS = "max_bins", "To lessen that, raise max_bins on both sides."
    MAX_GROUPS = "max_groups", "If you do want this many, raise max_groups."
    WHOLE_STEPS = (
        "every",
        "Steps are whole numbers. For timestamps, say how long a step lasts: "
        'Windowed(metric, "7d", every="1d").',
    )
    TIMESTAMPS = (
        "step",
        "Pass datetimes, dates, or text such as 2026-03-01T09:30. For seconds since 1970, pass "
        'seconds.astype("datetime64[s]").',
    )
    PER = "per", "Pass each row's item or query as per=ids, or give each item a row of its own."
    IDS = "ids", "If these are relevant ids and ranked ids, pass ids=True."
    TAGS = "tags", "For lists of labels, pass tags=True."
    NOT_IDS = "ids", "For relevance and scores, leave out ids=True."
    PADDING = "ignore_index", "If it is padding, pass it as ignore_index."
    QUERY_IN_KEYS = (
        "on",
        "A run need not match its judgements if per names the query's column, and on names both "
        "that and the item's.",
    )
    MAX_ITEMS = "max_items", "If you do want this many, raise max_items."
    MAX_VALUES = "max_values", "If you do want this many, raise max_values."
    NOT_NUMBERS = None, "To count text, use ValueCounts."
    NOT_CATEGORIES = None, "For measurements, use Histogram."
    NUMBERS_AS_TEXT = "text_labels", "To read a text file's numbers as text, pass text_labels=True."
    NO_MATRIX = None, "ClassificationReport and F1Score take any number."
    UPDATE = None, "Call update() first, with rows that no mask, weight or setting drops."
    TEXT_LABELS = "text_labels", "Correct it; or, if these are all labels, pass text_labels=True."
    DECIMAL = (
        "decimal",
        'Use one decimal mark throughout, and state it: decimal="," or decimal=".".',
    )
    ENCODING = "encoding", 'Pass its encoding, such as encoding="cp1252" or encoding="utf-16".'
    BACKSLASH_QUOTING = "quoting", 'If Spark wrote it, pass quoting="backslash".'
    NO_QUOTING = "quoting", 'If its quotation marks are plain text, pass quoting="none".'

    def __init__(self, keyword: str | None, words: str) -> None:
        self.keyword, self.words = keyword, words

    def __str__(self) -> str:
        return self.words


Sentence: TypeAlias = str | Remedy

SPLIT_ITEM = "One item has rows of several units. Give all its rows one unit, or leave out units."


class Explained(Exception):  # noqa: N818
    """Keeps its sentences apart, so that a caller can word the remedies in its own terms."""

    sentences: tuple[Sentence, ...] = ()

    def __init__(self, *sentences: Sentence) -> None:
        super().__init__(" ".join(map(str, sentences)))
        self.sentences = sentences

    @property
    def setting(self) -> str | None:
        """Return the keyword that would help, if there is one."""
        remedy = next((part for part in self.sentences if isinstance(part, Remedy)), None)
        return None if remedy is None else remedy.keyword


class InputError(Explained, ValueError):
    """A batch or a setting was refused. The accumulator is as it was.

    Where one value is the cause, `argument`, `row`, `column` and `value` say which.
    """

    argument: str | None = None
    row: int | None = None
    column: int | None = None
    value: object = None
    keys: tuple[str, ...] = ()  # The keys that lead to the value, where the argument is a dict.

    def __str__(self) -> str:
        return " ".join(map(str, self.sentences))


class MergeError(Explained, ValueError):
    """Two accumulators cannot be merged. Both are as they were."""


class StateError(Explained, ValueError):
    """Saved state is damaged, foreign, or from a newer release."""


class Notice(Explained, UserWarning):
    """Any warning of ours."""


class UndefinedMetricWarning(Notice):
    """The rows seen do not define the value."""


class ApproximationWarning(Notice):
    """The value comes from bins that are too coarse to pin it down."""


class BadValueError(InputError):
    """One value was refused. `called` is the argument's name where the metric has its own."""

    argument: str
    row: int

    def __init__(
        self,
        argument: str,
        problem: str,
        value: object,
        row: int,
        column: int | None,
        *remedy: Sentence,
        called: str | None = None,
    ) -> None:
        place = f"row {row}" + ("" if column is None else f", column {column}")
        super().__init__(f"{called or argument} has {problem} ({value!r:.80} at {place}).", *remedy)
        self.argument, self.problem, self.value = argument, problem, value
        self.row, self.column = row, column
        self.args = (argument, problem, value, row, column, *remedy)  # What a pickle calls us with.


def reworded(error: InputError, *sentences: Sentence) -> InputError:
    """Return an error with the same cause, in other words."""
    new = InputError(*sentences)
    new.argument, new.value = error.argument, error.value
    new.row, new.column = error.row, error.column
    return new


def led_by(words: str, error: InputError) -> InputError:
    """Return the same error, with these words before its own."""
    return reworded(error, words, *error.sentences)


def name_part(error: InputError, keys: Sequence[str], titles: Sequence[str]) -> None:
    """Say which head or model the error is about: in `keys`, and by titles before the text."""
    error.keys = tuple(keys)
    first, *others = error.sentences
    error.sentences = (" ".join([*titles, str(first)]), *others)


def warn(*sentences: Sentence, category: type[Notice] = Notice) -> None:
    """Warn from the line of the user's code that called into the library."""
    frame, level = sys._getframe(), 1
    ours = "skigen_stream.", "torch._dynamo."  # The second wraps our verbs, once it is loaded.
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(ours):
        frame, level = frame.f_back, level + 1
    warnings.warn(category(*sentences), stacklevel=level)


def require_intact(condition: object, fault: str) -> None:
    """Refuse saved state unless `condition` holds."""
    if not condition:
        raise _damaged(fault)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Report whatever goes wrong while untrusted state is decoded as a `StateError`."""
    try:
        yield
    except (StateError, MemoryError):
        raise
    except Exception as error:
        raise _damaged(f"{type(error).__name__}: {error!s:.200}") from error


def _damaged(fault: str) -> StateError:
    return StateError(
        f"This is not a whole skigen_stream state ({fault}). "
        "Use what save(), to_bytes() or state_dict() wrote, unchanged."
    )


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Say which extra to install when an optional dependency is absent."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}. Install skigen-stream[{extra}]; "
            f'in a clone, that is: pip install ".[{extra}]"',
            name=error.name,
        ) from None
