"""The options that several commands share."""

import enum
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import attrs
from typer import Option

from ..tables.text_options import TextOptions
from .output import Format


class Task(enum.StrEnum):
    regression = "regression"
    binary = "binary"
    multiclass = "multiclass"
    multilabel = "multilabel"
    retrieval = "retrieval"


class NanPolicy(enum.StrEnum):
    refuse = "raise"
    omit = "omit"


class Quoting(enum.StrEnum):
    double = "double"
    backslash = "backslash"
    none = "none"


def _columns(text: str) -> Any:
    return Option(metavar="COL", help=text, show_default=False)


def _gates(side: str) -> Any:
    return Option(
        metavar="NAME=VALUE", help=f"Exit with 1 if the value is {side} this, or undefined."
    )


Texts = list[str] | None
FormatOption = Annotated[Format, Option("--format", help="What goes to standard output.")]
ReportOption = Annotated[
    str | None, Option(metavar="FILE.html", help="Write a self-contained report.")
]


@attrs.frozen(kw_only=True)
class Inputs:
    """What to read, and what to compute from it."""

    task: Annotated[Task | None, Option(help="What is predicted.")] = None
    true: Annotated[Texts, _columns("The truth.")] = None
    pred: Annotated[Texts, _columns("Predicted values or labels.")] = None
    score: Annotated[
        Texts, _columns("Scores; for several classes, repeat it or name a column of lists.")
    ] = None
    confidence: Annotated[
        str | None, _columns("The probability of the predicted label. It gives calibration.")
    ] = None
    truth_file: Annotated[
        Texts,
        Option(metavar="FILE", help="Has the truth. Its rows are paired by position, or --on."),
    ] = None
    on: Annotated[Texts, _columns("The key that pairs the rows. May be repeated.")] = None
    weight: Annotated[str | None, _columns("Sample weights.")] = None
    by: Annotated[Texts, _columns("Also give results for each group. May be repeated.")] = None
    units: Annotated[
        str | None,
        _columns("The id of each row's user, document or other cluster. It implies --ci."),
    ] = None
    per: Annotated[
        str | None, _columns("Each row's query; or its user or series, to average over those.")
    ] = None
    scale: Annotated[str | None, _columns("For mean_absolute_scaled_error.")] = None
    metric: Annotated[
        Texts, Option(metavar="NAME[:KEY=VALUE,...]", help="In place of the task's usual metrics.")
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
    def text(self) -> TextOptions:
        return TextOptions(
            self.encoding,
            self.delimiter,
            self.decimal,
            self.text_labels,
            self.quoting.value,
            self.header,
            self.sheet,
        )


@attrs.frozen(kw_only=True)
class Outputs:
    """What to do with the results."""

    form: FormatOption = Format.table
    save: Annotated[
        str | None, Option(metavar="STATE", help="Save the state, for merge, show and compare.")
    ] = None
    report: ReportOption = None
    fail_under: Annotated[Texts, _gates("under")] = None
    fail_over: Annotated[Texts, _gates("over")] = None


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of the command's `inputs` and `outputs` as options of its own."""
    bundles: dict[str, Any] = {"inputs": Inputs, "outputs": Outputs}
    shared = {name: inspect.signature(kind).parameters for name, kind in bundles.items()}

    @functools.wraps(command)
    def call(**given: Any) -> None:
        bundled = {
            name: kind(**{key: given.pop(key) for key in shared[name]})
            for name, kind in bundles.items()
        }
        command(**given, **bundled)

    own = [p for p in inspect.signature(command).parameters.values() if p.name not in bundles]
    parameters = [*own, *(p for fields in shared.values() for p in fields.values())]
    vars(call)["__signature__"] = inspect.Signature(parameters)
    call.__annotations__ = {p.name: p.annotation for p in parameters}
    return call
