"""The options that several commands share."""

import enum
import functools
import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any

import attrs
from typer import Option

from ..tables.text_options import TextOptions
from .output import Format


class Task(enum.StrEnum):
    """The choices of --task."""

    regression = "regression"
    binary = "binary"
    multiclass = "multiclass"
    multilabel = "multilabel"
    retrieval = "retrieval"
    text = "text"
    spans = "spans"
    detection = "detection"


class NanPolicy(enum.StrEnum):
    """The choices of --nan-policy."""

    refuse = "raise"
    omit = "omit"


class Quoting(enum.StrEnum):
    """The choices of --quoting."""

    double = "double"
    backslash = "backslash"
    none = "none"


class FileOrder(enum.StrEnum):
    """The choices of --file-order."""

    natural = "natural"
    text = "text"


def _column_option(help_text: str) -> object:
    return Option(metavar="COL", help=help_text, show_default=False)


def _gate_option(side: str) -> object:
    return Option(
        metavar="NAME=VALUE",
        help=f"Exit with 1 if the value is {side} this, or undefined. '*/NAME' is any group's.",
    )


Repeated = list[str] | None  # The values of an option that may be repeated.
FormatOption = Annotated[Format, Option("--format", help="What goes to standard output.")]
ReportOption = Annotated[
    str | None, Option(metavar="FILE.html", help="Write a self-contained report.")
]


@attrs.frozen(kw_only=True)
class Inputs:
    """The options that say what to read, and what to compute from it."""

    task: Annotated[Task | None, Option(help="What is predicted.")] = None
    true: Annotated[Repeated, _column_option("The truth.")] = None
    pred: Annotated[Repeated, _column_option("Predicted values, labels or texts.")] = None
    score: Annotated[
        Repeated,
        _column_option("Scores; for several classes, repeat it or name a column of lists."),
    ] = None
    value: Annotated[
        Repeated,
        _column_option(
            "Values without a truth, for mean, pass_rate, quantile_0.95, histogram and their kin. "
            "It needs no --task."
        ),
    ] = None
    confidence: Annotated[
        str | None, _column_option("The probability of the predicted label. It gives calibration.")
    ] = None
    truth_file: Annotated[
        Repeated,
        Option(metavar="FILE", help="Has the truth. Its rows are paired by position, or --on."),
    ] = None
    on: Annotated[Repeated, _column_option("The key that pairs the rows. May be repeated.")] = None
    file_order: Annotated[
        FileOrder | None,
        Option(help="natural reads part2 before part10; text keeps the usual order, unwarned."),
    ] = None
    weight: Annotated[str | None, _column_option("Sample weights.")] = None
    by: Annotated[
        Repeated, _column_option("Also give results for each group. May be repeated.")
    ] = None
    slice: Annotated[
        Repeated, _column_option("Like --by, but each column apart. Groups are named COL=VALUE.")
    ] = None
    time: Annotated[
        str | None, _column_option("Each row's timestamp, or numbered step, for --window.")
    ] = None
    window: Annotated[
        str | None,
        Option(metavar="SIZE", help="Keep only the latest rows: a duration such as 7d, or steps."),
    ] = None
    every: Annotated[
        str | None,
        Option(metavar="DURATION", help="The length of a step of the window: 1d, 1h or 15min."),
    ] = None
    units: Annotated[
        str | None,
        _column_option("The id of each row's user, document or other cluster. It implies --ci."),
    ] = None
    per: Annotated[
        str | None,
        _column_option(
            "Each row's query or problem; or its user or series, to average over those."
        ),
    ] = None
    ids: Annotated[
        bool,
        Option("--ids", help="For retrieval: --true has relevant ids, and --pred ranked ids."),
    ] = False
    scale: Annotated[str | None, _column_option("For mean_absolute_scaled_error.")] = None
    metric: Annotated[
        Repeated,
        Option(metavar="NAME[:KEY=VALUE,...]", help="In place of the task's usual metrics."),
    ] = None
    pos_label: Annotated[str | None, Option(metavar="X", help="The positive class.")] = None
    labels: Annotated[
        str | None, Option(metavar="A,B,C", help="The classes, in the order of the scores.")
    ] = None
    threshold: Annotated[
        float | None, Option(metavar="T", help="Scores from here up are positive.")
    ] = None
    from_logits: Annotated[bool, Option("--from-logits", help="The scores are logits.")] = False
    raw_scores: Annotated[
        bool, Option("--raw-scores", help="The scores are neither probabilities nor logits.")
    ] = False
    nan_policy: Annotated[NanPolicy, Option(help="What to do where the truth is missing.")] = (
        NanPolicy.refuse
    )
    ci: Annotated[bool, Option("--ci", help="Add 95% confidence intervals.")] = False
    sequential: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help="Stay valid however often you look; tightest near N rows. It implies --ci.",
        ),
    ] = None
    encoding: Annotated[str, Option(metavar="NAME", help="Of text files.")] = "utf-8"
    delimiter: Annotated[
        str | None, Option(metavar="CHAR", help="Of CSV files; by default found from the header.")
    ] = None
    decimal: Annotated[str | None, Option(metavar="MARK", help="The decimal mark: . or ,")] = None
    quoting: Annotated[
        Quoting,
        Option(help="How a quoted CSV cell holds a quotation mark, or that none is quoted."),
    ] = Quoting.double
    text_labels: Annotated[
        bool, Option("--text-labels", help="Labels are text, even those that look like numbers.")
    ] = False
    header: Annotated[
        bool | None,
        Option(
            "--header/--no-header",
            help="A row of numbers is the header; or there is none, so columns are 0, 1...",
            show_default=False,
        ),
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="Of a workbook.")] = None

    @property
    def text_options(self) -> TextOptions:
        return TextOptions(
            encoding=self.encoding,
            delimiter=self.delimiter,
            decimal=self.decimal,
            text_labels=self.text_labels,
            quoting=self.quoting.value,
            header=self.header,
            sheet=self.sheet,
            pairs_texts=self.task is Task.text and bool(self.truth_file),
        )


@attrs.frozen(kw_only=True)
class Outputs:
    """The options that say what to do with the results."""

    output_format: FormatOption = Format.table
    save: Annotated[
        str | None, Option(metavar="STATE", help="Save the state, for merge, show and compare.")
    ] = None
    report: ReportOption = None
    fail_under: Annotated[Repeated, _gate_option("under")] = None
    fail_over: Annotated[Repeated, _gate_option("over")] = None


def with_shared_options(
    command: Callable[..., None], only: Collection[str] | None = None
) -> Callable[..., None]:
    """Let a command take the options above as two objects, named `inputs` and `outputs`.

    Typer makes an option of each parameter, so the wrapper's signature lists every field of both;
    or those that `only` names, while the others keep their defaults.
    """
    input_fields, output_fields = (
        {
            name: field
            for name, field in inspect.signature(options).parameters.items()
            if only is None or name in only
        }
        for options in (Inputs, Outputs)
    )

    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        inputs = Inputs(**{name: options.pop(name) for name in input_fields})
        outputs = Outputs(**{name: options.pop(name) for name in output_fields})
        command(**options, inputs=inputs, outputs=outputs)

    parameters = [
        parameter
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name not in ("inputs", "outputs")
    ]
    parameters += [*input_fields.values(), *output_fields.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
