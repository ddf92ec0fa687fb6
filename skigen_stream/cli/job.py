"""Checks the options of `evaluate` and `compare`, and finds the files and columns to read."""

import re

import attrs

from ..errors import InputError, Remedy
from ..tables.columns import ColumnNames, Columns, Name, Names, Wanted, normalized
from ..tables.model_files import ModelFiles
from ..tables.sanity_checks import is_truth_also_prediction
from ..tables.sources import Sources, first_chunk
from .metric_option import expand_shorthand, metric_name
from .models import model_files, names_one_model, sources_of
from .options import Inputs, Task

_METRICS_WITHOUT_PREDICTIONS = {
    *("mean", "min", "max", "sum", "quantile", "histogram", "value_counts"),
    *("perplexity_of_losses", "pass_at_k", "pass_rate"),
}
_METRICS_OF_SEVERAL_PREDICTIONS = {"interval_coverage", "mean_pinball_loss"}


def _empty_if_none(values: list[str] | None) -> list[str]:
    return values or []


@attrs.frozen(kw_only=True)
class Job(Inputs):
    """Options that have been checked against each other, and the files that they apply to."""

    sources: Sources
    # The models to compare, if any: files, or columns. Of columns, the options hold the first.
    models: list[str] = attrs.Factory(list)

    # These are optional in `Inputs`, and never None here.
    task: Task
    true: list[str] = attrs.field(converter=_empty_if_none)
    pred: list[str] = attrs.field(converter=_empty_if_none)
    score: list[str] = attrs.field(converter=_empty_if_none)
    by: list[str] = attrs.field(converter=_empty_if_none)
    slice: list[str] = attrs.field(converter=_empty_if_none)
    metric: list[str] = attrs.field(converter=_empty_if_none)

    @classmethod
    def from_options(cls, files: list[str], inputs: Inputs, is_comparison: bool) -> "Job":
        """Find the files, and fill in the columns that need no name because they stand alone."""
        if inputs.value:
            inputs = _with_values_as_truth(inputs)
        if inputs.task is None:
            raise InputError(
                f"--task is missing. It is one of {', '.join(Task)}. For a column of scores that "
                "you already have, pass --value."
            )
        is_model_by_file = is_comparison and len(files) > 1 and names_one_model(files, inputs)
        sources = model_files(files, inputs) if is_model_by_file else sources_of(files, inputs)
        options = attrs.asdict(inputs, recurse=False)
        # Nothing but its position names a label's column, in a file without a header.
        are_matrices = inputs.task is Task.multilabel and inputs.header is False
        if not inputs.true:
            options["true"] = sources.only_columns(sources.truth, Remedy.NAME_TRUTH, are_matrices)
        predicted = inputs.pred or inputs.score or []
        if inputs.truth_file and not predicted:
            source = sources.predictions
            columns = sources.only_columns(source, Remedy.NAME_PREDICTIONS, are_matrices)
            are_scores = len(columns) > 1 or inputs.raw_scores or inputs.from_logits
            if are_matrices and _holds_indicators(sources, columns, inputs):
                are_scores = False
            option = "score" if are_scores and inputs.task is not Task.regression else "pred"
            options[option] = columns
        if isinstance(sources, ModelFiles):
            return cls(sources=sources, models=list(sources.by_model), **options)
        if not is_comparison:
            return cls(sources=sources, **options)

        models = inputs.value or predicted
        has_repeats = len(set(models)) < len(models)
        if (inputs.pred and inputs.score) or len(models) < 2 or has_repeats:
            raise InputError(
                "Name two or more distinct models, the baseline first: all with --pred, all with "
                "--score, or all with --value. A model's class scores go in one column of lists. "
                "Or give a file for each model."
            )
        options["true" if inputs.value else "pred" if inputs.pred else "score"] = models[:1]
        return cls(sources=sources, models=models, **options)

    # Checking the options.

    def __attrs_post_init__(self) -> None:
        self._check_flags_suit_task()
        self._check_prediction_flags()
        self._check_column_counts()
        self._check_window()
        if self.slice and self.by:
            raise InputError("--by crosses its columns, and --slice takes each apart. Use one.")
        if len(set(map(normalized, self.slice))) < len(self.slice):
            raise InputError("--slice names a column twice. Name each once.")
        if self.pred and self.score and self.threshold is not None:
            raise InputError("--threshold makes labels from --score, so leave out --pred.")

    def _check_window(self) -> None:
        if (self.time or self.window or self.every) and not (self.time and self.window):
            raise InputError(
                "A window needs both --time and --window, as in --time created_at --window 7d "
                "--every 1d."
            )
        if self.window and self.slice:
            raise InputError("--slice does not go with --window. Use --by.")

    def _check_flags_suit_task(self) -> None:
        is_set = {
            "--pos-label": bool(self.pos_label),
            "--threshold": self.threshold is not None,
            "--score": bool(self.score),
            "--labels": bool(self.labels),
            "--from-logits": self.from_logits,
            "--confidence": bool(self.confidence),
            "--raw-scores": self.raw_scores,
        }
        unsuitable_flags = {
            Task.regression: list(is_set),
            Task.retrieval: [flag for flag in is_set if flag != "--score"],
            Task.text: list(is_set),
            Task.spans: [flag for flag in is_set if flag not in ("--score", "--labels")],
            Task.binary: [],
            Task.multiclass: ["--pos-label", "--threshold"],
            Task.multilabel: ["--pos-label"],
        }
        if self.ids and self.task is not Task.retrieval:
            raise InputError("--ids applies only to --task retrieval. Leave it out.")
        for flag in unsuitable_flags[self.task]:
            if is_set[flag]:
                subject = "--value" if self.value else f"--task {self.task}"
                raise InputError(f"{flag} does not apply to {subject}. Leave it out.")

    def _check_prediction_flags(self) -> None:
        names = self._metric_names
        needs_predictions = not names or not names <= _METRICS_WITHOUT_PREDICTIONS
        if needs_predictions and not self.pred and not self.score:
            raise InputError(Remedy.NAME_PREDICTIONS)
        if self.confidence and (
            self.score
            or len(self.pred) != 1
            or self.threshold is not None
            or self._has_model_columns
        ):
            raise InputError("--confidence goes with one --pred of labels, and no --score.")
        if self.raw_scores and (self.from_logits or not self.score):
            raise InputError("--raw-scores describes --score, and rules out --from-logits.")
        if len(self.sources.predictions) > 1 and self._is_truth_also_prediction():
            raise InputError(
                "One column is both the truth and the prediction. Several files are read one after "
                "another, not side by side.",
                Remedy.TRUTH,
            )

    def _check_column_counts(self) -> None:
        if self.value and len(self.true) > 1 and self._metric_names != {"pass_at_k"}:
            if self._metric_names & {"histogram", "value_counts"}:
                raise InputError(
                    "Name one --value. To save the distributions of several columns, use "
                    "`skigen-stream drift FILE --value COL --value COL --save STATE`."
                )
            raise InputError(
                "Only pass_at_k takes several --value columns, one for each attempt. To set models "
                "side by side, use `skigen-stream compare` with the same options."
            )
        has_one_truth = len(self.true) == 1 or self.task is Task.text
        if has_one_truth and self._seems_to_name_several_models():
            raise InputError(
                "There are several predictions for one truth. To set models side by side, use "
                "`skigen-stream compare` with the same options."
            )
        takes_several = self.task in (Task.regression, Task.multilabel)
        n_true = 1 if self.task is Task.text else len(self.true)  # Each is a reference.
        if not takes_several and max(n_true, len(self.pred)) > 1:
            raise InputError(
                "Only --task regression and multilabel take several --true or --pred columns."
            )

    def _seems_to_name_several_models(self) -> bool:
        """Return whether there are more predicted columns than one model has for one truth."""
        if len(self.pred) > 1 and not self._metric_names & _METRICS_OF_SEVERAL_PREDICTIONS:
            return True
        if self.task is Task.binary:
            max_scores = 1 if self.raw_scores else 2
            return len(self.score) > max_scores
        if self.task is Task.retrieval and self.per:
            return len(self.score) > 1
        return False

    def _is_truth_also_prediction(self) -> bool:
        wanted = Wanted(self.columns.distinct())
        true_names = set(map(normalized, self.true))
        predicted_names = set(map(normalized, self.pred + self.score))
        if self._has_model_columns and not self.value:
            predicted_names.update(map(normalized, self.models))
        if self.sources.truth or true_names.isdisjoint(predicted_names):
            return False
        # Only the header can tell whether names such as y and Y are one column.
        chunk = first_chunk(self.sources.predictions, wanted, self.text_options)
        return chunk is not None and is_truth_also_prediction(self.columns, chunk)

    # What the options imply.

    @property
    def columns(self) -> ColumnNames:
        """Return the columns for each argument of `update`."""
        y_true = self._predicted_columns(self.true) if self.value else _one_or_list(self.true)
        return ColumnNames(
            y_true=y_true or [],
            y_pred=self._predicted_columns(self.pred),
            y_score=self._predicted_columns([self.confidence] if self.confidence else self.score),
            sample_weight=self.weight,
            groups=self.slice or _one_or_list(self.by),
            step=self.time,
            units=self.units,
            per=self.per,
            scale=self.scale,
        )

    def _predicted_columns(self, names: list[str]) -> Columns | None:
        """Return the columns of --pred or --score, in a dict by model if models are compared."""
        columns = _one_or_list(names)
        if columns and self.models:
            return {model: model if self._has_model_columns else columns for model in self.models}
        return columns

    @property
    def _has_model_columns(self) -> bool:
        """Return whether models are compared, and each is a column and not a file."""
        return bool(self.models) and not isinstance(self.sources, ModelFiles)

    @property
    def compares_runs(self) -> bool:
        """Return whether each model's file is a retrieval run, with a row for each result."""
        join_keys = [normalized(key) for key in self.sources.keys]
        is_joined_by_query = normalized(self.per or "") in join_keys
        has_judgements = self.task is Task.retrieval and bool(self.truth_file)
        return isinstance(self.sources, ModelFiles) and has_judgements and is_joined_by_query

    @property
    def _metric_names(self) -> set[str]:
        return {_class_name(spec) for spec in self.metric}

    @property
    def has_scores(self) -> bool:
        """Return whether there are scores. With --threshold, the --pred column holds them."""
        return bool(self.score) or self.threshold is not None

    @property
    def has_labels(self) -> bool:
        """Return whether there are predicted labels, or they can be derived from the scores."""
        # Raw scores have no natural threshold, but class scores always have a best class.
        has_threshold = self.threshold is not None or not self.raw_scores
        return has_threshold or bool(self.pred) or self.task is Task.multiclass

    @property
    def uses_default_threshold(self) -> bool:
        """Return whether labels come from comparing the scores with 0.5."""
        needs_threshold = self.threshold is None and not self.pred and not self.raw_scores
        return needs_threshold and self.task in (Task.binary, Task.multilabel)


def _class_name(spec: str) -> str:
    """Return the kind of metric that a --metric asks for, as pass_at_k for pass_at_5."""
    return metric_name(expand_shorthand(spec))


def _with_values_as_truth(inputs: Inputs) -> Inputs:
    """Return the options that --value stands for: metrics of one column, which is read as truth."""
    if inputs.true or inputs.pred or inputs.score or inputs.truth_file:
        raise InputError(
            "--value stands alone. Leave out --true, --pred, --score and --truth-file."
        )
    if inputs.task not in (None, Task.regression):
        raise InputError("--value needs no --task. Leave it out.")
    for spec in inputs.metric or ():
        if _class_name(spec) not in _METRICS_WITHOUT_PREDICTIONS:
            known = ", ".join(sorted(_METRICS_WITHOUT_PREDICTIONS))
            raise InputError(f"--value has no metric {metric_name(spec)!r}. It has {known}.")
    metric = inputs.metric or ["mean"]
    return attrs.evolve(inputs, task=Task.regression, true=inputs.value, metric=metric)


def _holds_indicators(sources: Sources, columns: list[Name], inputs: Inputs) -> bool:
    """Return whether the predictions are text whose first rows have only 0 and 1, and no scores."""
    if inputs.raw_scores or inputs.from_logits or inputs.threshold is not None:
        return False
    chunk = first_chunk(sources.predictions, Wanted(columns), sources.options)
    if chunk is None or not all(map(chunk.is_text, columns)):
        return False
    words = {word for column in chunk.columns.values() for word in column.unique().to_pylist()}
    # NumPy's savetxt writes 1 as 1.000000000000000000e+00.
    return all(
        re.fullmatch(r"(?i)\s*([01]([.,]0*)?(e\+0+)?|true|false)\s*", str(word)) for word in words
    )


def _one_or_list(names: list[str]) -> Names | None:
    """Return a lone name as itself, several as a list, and none as None."""
    if len(names) == 1:
        return names[0]
    return names or None
