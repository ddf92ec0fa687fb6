"""Turns the options of `evaluate` and `compare` into an accumulator and the columns it reads."""

import inspect
import re
from typing import TypeAlias

import attrs

from .. import presets
from ..accumulator import Accumulator
from ..composition.averaged import Averaged
from ..composition.comparison import Comparison
from ..composition.confidence_interval import ConfidenceInterval
from ..composition.grouped import Grouped
from ..composition.metric_set import MetricSet
from ..errors import InputError, Remedy
from ..inputs.containers import to_column
from ..inputs.score_readers import MarginReader, RankReader
from ..metrics.base import Metric
from ..metrics.calibration import CalibrationCurve, CalibrationMetric, ExpectedCalibrationError
from ..metrics.class_base import ClassMetric
from ..metrics.clustering import ClusteringMetric
from ..metrics.labels.base import LabelMetric
from ..metrics.labels.matrices import ConfusionMatrix
from ..metrics.ranking.base import RankingMetric
from ..metrics.retrieval import RetrievalMetric
from ..metrics.score_base import ScoreMetric
from ..saving.description import with_shared_settings
from ..tables.columns import ColumnNames, Columns, Name, Names, Wanted, normalized
from ..tables.parsing import parse_key
from ..tables.sanity_checks import is_truth_also_prediction
from ..tables.sources import Sources, first_chunk
from .messages import IN_FLAGS, say
from .metric_option import expand_at_k, metric_classes, metric_name, parse_settings
from .options import Inputs, Task

# Keyword arguments for metrics. Each metric takes those that it has.
Settings: TypeAlias = dict[str, object]

_METRICS_WITHOUT_PREDICTIONS = {"mean", "perplexity_of_losses", "pass_at_k"}
_METRICS_OF_SEVERAL_PREDICTIONS = {"interval_coverage", "mean_pinball_loss"}
_ROWS_TO_JUDGE_LABELS = 1000


def _empty_if_none(values: list[str] | None) -> list[str]:
    return values or []


@attrs.frozen(kw_only=True)
class Job(Inputs):
    """Options that have been checked against each other, and the files that they apply to."""

    sources: Sources
    # The columns to compare, if any. `pred` or `score` then holds only the first of them.
    models: list[str] = attrs.Factory(list)

    # These are optional in `Inputs`, and never None here.
    task: Task
    true: list[str] = attrs.field(converter=_empty_if_none)
    pred: list[str] = attrs.field(converter=_empty_if_none)
    score: list[str] = attrs.field(converter=_empty_if_none)
    by: list[str] = attrs.field(converter=_empty_if_none)
    metric: list[str] = attrs.field(converter=_empty_if_none)

    @classmethod
    def from_options(cls, files: list[str], inputs: Inputs, is_comparison: bool) -> "Job":
        """Find the files, and fill in the columns that need no name because they stand alone."""
        if inputs.task is None:
            raise InputError(f"--task is missing. It is one of {', '.join(Task)}.")
        truth, keys = inputs.truth_file or None, inputs.on or None
        sources = Sources(files, truth, keys, inputs.text_options, inputs.file_order)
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
        if not is_comparison:
            return cls(sources=sources, **options)

        has_repeats = len(set(predicted)) < len(predicted)
        if (inputs.pred and inputs.score) or len(predicted) < 2 or has_repeats:
            raise InputError(
                "Name two or more distinct models, the baseline first: all with --pred, or all "
                "with --score. A model's class scores go in one column of lists."
            )
        options["pred" if inputs.pred else "score"] = predicted[:1]
        return cls(sources=sources, models=predicted, **options)

    # Checking the options.

    def __attrs_post_init__(self) -> None:
        self._check_flags_suit_task()
        self._check_prediction_flags()
        self._check_column_counts()
        if self.pred and self.score and self.threshold is not None:
            raise InputError("--threshold makes labels from --score, so leave out --pred.")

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
            Task.binary: [],
            Task.multiclass: ["--pos-label", "--threshold"],
            Task.multilabel: ["--pos-label"],
        }
        for flag in unsuitable_flags[self.task]:
            if is_set[flag]:
                raise InputError(f"{flag} does not apply to --task {self.task}. Leave it out.")

    def _check_prediction_flags(self) -> None:
        names = self._metric_names
        needs_predictions = not names or not names <= _METRICS_WITHOUT_PREDICTIONS
        if needs_predictions and not self.pred and not self.score:
            raise InputError(Remedy.NAME_PREDICTIONS)
        if self.confidence and (
            self.score or len(self.pred) != 1 or self.threshold is not None or self.models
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
        if len(self.true) == 1 and self._seems_to_name_several_models():
            raise InputError(
                "There are several predictions for one truth. To set models side by side, use "
                "`skigen-stream compare` with the same options."
            )
        takes_several = self.task in (Task.regression, Task.multilabel)
        if not takes_several and max(len(self.true), len(self.pred)) > 1:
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
        predicted_names = set(map(normalized, self.pred + self.score + self.models))
        if self.sources.truth or true_names.isdisjoint(predicted_names):
            return False
        # Only the header can tell whether names such as y and Y are one column.
        chunk = first_chunk(self.sources.predictions, wanted, self.text_options)
        return chunk is not None and is_truth_also_prediction(self.columns, chunk)

    # What the options imply.

    @property
    def columns(self) -> ColumnNames:
        """Return the columns for each argument of `update`."""
        return ColumnNames(
            y_true=_one_or_list(self.true) or [],
            y_pred=self._predicted_columns(self.pred),
            y_score=self.confidence or self._predicted_columns(self.score),
            sample_weight=self.weight,
            groups=_one_or_list(self.by),
            units=self.units,
            per=self.per,
            scale=self.scale,
        )

    def _predicted_columns(self, names: list[str]) -> Columns | None:
        """Return the columns of --pred or --score, in a dict by model if models are compared."""
        columns = _one_or_list(names)
        if columns and self.models:
            return {model: model for model in self.models}
        return columns

    @property
    def _metric_names(self) -> set[str]:
        return {metric_name(spec) for spec in self.metric}

    @property
    def _has_scores(self) -> bool:
        """Return whether there are scores. With --threshold, the --pred column holds them."""
        return bool(self.score) or self.threshold is not None

    @property
    def _has_labels(self) -> bool:
        """Return whether there are predicted labels, or they can be derived from the scores."""
        # Raw scores have no natural threshold, but class scores always have a best class.
        has_threshold = self.threshold is not None or not self.raw_scores
        return has_threshold or bool(self.pred) or self.task is Task.multiclass

    @property
    def _uses_default_threshold(self) -> bool:
        """Return whether labels come from comparing the scores with 0.5."""
        needs_threshold = self.threshold is None and not self.pred and not self.raw_scores
        return needs_threshold and self.task in (Task.binary, Task.multilabel)

    # Building the accumulator.

    def build_accumulator(self, with_plots: bool) -> Accumulator:
        """Return the empty accumulator. `with_plots` adds the metrics that only a report draws."""
        settings = self._shared_settings()
        metrics = self._named_metrics(settings) if self.metric else self._preset_metrics(settings)
        if self.confidence and not self.metric:
            calibration_error = with_shared_settings(ExpectedCalibrationError, settings)
            metrics["expected_calibration_error"] = calibration_error
        has_label_metric = any(isinstance(metric, LabelMetric) for metric in metrics.values())
        self._note_assumptions(uses_labels=with_plots or has_label_metric)

        is_averaged = bool(self.per) and self.task is not Task.retrieval
        if is_averaged:
            metrics = {key: Averaged(metric) for key, metric in metrics.items()}
        if self.models:
            return self._grouped(Comparison(MetricSet(metrics), self.models))
        if with_plots and not is_averaged and self.task in (Task.binary, Task.multiclass):
            self._add_plotted_metrics(metrics, settings)
        if self.ci or self.units:
            metrics = {key: _with_interval(metric) for key, metric in metrics.items()}
        return self._grouped(MetricSet(metrics))

    def _note_assumptions(self, uses_labels: bool) -> None:
        """Tell the user how scores will be read, where the options leave room for doubt."""
        if self._uses_default_threshold and uses_labels:
            say("note", "Scores of 0.5 or more count as positive. Pass --threshold to change that.")
        if self.task is Task.binary and len(self.score) == 2 and self.from_logits:
            reading = "The two --score columns are read as the logits of the two classes."
            say("note", f"{reading} {IN_FLAGS[Remedy.COMPARE]}")

    def _grouped(self, accumulator: Accumulator) -> Accumulator:
        if not self.by:
            return accumulator
        return Grouped(accumulator, column=self.by[0] if len(self.by) == 1 else None)

    def _add_plotted_metrics(self, metrics: dict[str, Accumulator], settings: Settings) -> None:
        """Add a confusion matrix and a calibration curve, as far as the columns allow."""
        if self._has_labels:
            metrics.setdefault("confusion_matrix", with_shared_settings(ConfusionMatrix, settings))
        has_probabilities = (self._has_scores or self.confidence) and not self.raw_scores
        if has_probabilities and not self.metric:
            curve_settings = settings | {"n_bins": 10}
            labels = settings.get("labels")
            if self.task is Task.multiclass and isinstance(labels, list) and len(labels) == 2:
                curve_settings["pos_label"] = labels[1]  # The task takes no --pos-label.
            metrics["calibration_curve"] = with_shared_settings(CalibrationCurve, curve_settings)

    def _preset_metrics(self, settings: Settings) -> dict[str, Accumulator]:
        """Return the task's usual metrics, without those whose columns were not named."""
        preset = getattr(presets, f"{self.task}_metrics")
        parameters = inspect.signature(preset).parameters
        metric_set = preset(**{key: value for key, value in settings.items() if key in parameters})
        return {
            key: metric
            for key, metric in metric_set._members.items()
            if self._has_inputs_for(type(metric))
        }

    def _named_metrics(self, settings: Settings) -> dict[str, Accumulator]:
        """Return the metrics that --metric asks for, by the keys of their results."""
        classes = {name: cls for name, cls in metric_classes().items() if self._suits_task(cls)}
        specs = [expand_at_k(spec, classes) for spec in dict.fromkeys(self.metric)]
        names = [metric_name(spec) for spec in specs]
        metrics: dict[str, Accumulator] = {}
        for spec, name in zip(specs, names, strict=True):
            if name not in classes:
                known = ", ".join(sorted(classes))
                raise InputError(f"--task {self.task} has no metric {name!r}. It has {known}.")
            cls = classes[name]
            overrides = parse_settings(spec, cls)
            if "threshold" not in overrides:
                self._require_inputs_for(cls, name)
            elif self.pred and self.score:
                raise InputError(f"{name}'s threshold cuts --score, so leave out --pred.")
            metric = with_shared_settings(cls, settings | overrides)
            is_ambiguous = names.count(name) > 1 and metric.name == name
            key = spec if is_ambiguous else metric.name
            if key in metrics:
                raise InputError(f"Two metrics are named {key!r}. Give each its own name.")
            metrics[key] = metric
        return metrics

    def _suits_task(self, cls: type[Metric]) -> bool:
        if issubclass(cls, RetrievalMetric):
            return self.task is Task.retrieval
        if issubclass(cls, ClassMetric | ClusteringMetric):
            return self.task in (Task.binary, Task.multiclass, Task.multilabel)
        return self.task is Task.regression

    def _has_inputs_for(self, cls: type[Metric]) -> bool:
        """Return whether the named columns give the labels or the scores that a metric needs."""
        if not issubclass(cls, ScoreMetric):
            return self._has_labels or not issubclass(cls, LabelMetric)
        if self.confidence:
            return issubclass(cls, CalibrationMetric)
        only_ranks = issubclass(cls, RankingMetric) and self.task is not Task.multiclass
        takes_raw_scores = only_ranks or getattr(cls, "_reads", None) in (RankReader, MarginReader)
        return self._has_scores and (takes_raw_scores or not self.raw_scores)

    def _require_inputs_for(self, cls: type[Metric], name: str) -> None:
        if self._has_inputs_for(cls):
            return
        if not issubclass(cls, ScoreMetric):
            raise InputError(f"{name} needs labels. Pass --threshold, or --pred.")
        if self.raw_scores:
            raise InputError(f"{name} needs probabilities or logits, and not --raw-scores.")
        raise InputError(f"{name} needs scores. Name their column with --score.")

    # The metrics' settings.

    def _shared_settings(self) -> Settings:
        """Return the settings that the options give to every metric that has them."""
        settings: Settings = {"nan_policy": self.nan_policy.value}
        if self.task in (Task.regression, Task.retrieval):
            return settings
        settings["from_logits"] = self.from_logits
        settings["confidence"] = bool(self.confidence)
        settings |= self._label_settings()
        if self.task in (Task.multiclass, Task.multilabel):
            settings["average"] = "macro"
        if self.task is Task.multiclass:
            settings["multi_class"] = "ovr"
        else:
            settings["threshold"] = 0.5 if self._uses_default_threshold else self.threshold
        return settings

    def _label_settings(self) -> Settings:
        """Return `labels` and `pos_label`, as numbers or as text, whichever the files have."""
        classes = [word.strip() for word in self.labels.split(",")] if self.labels else []
        if self.task is Task.multilabel:
            if not classes and len(self.true) > 1:
                classes = self.true
            return {"labels": classes or None}
        if not classes and len(self.score) < 2 and self.pos_label is None:
            return {}

        is_text = self._is_truth_text()
        if self._are_scores_named_by_class(is_text) and not classes:
            classes = self.score
        words = list(classes)
        if self.pos_label is not None:
            words.append(self.pos_label.strip())
        parsed = [int(word) if word.isdecimal() else parse_key(word) for word in words]
        are_integers = not is_text and all(isinstance(label, int) for label in parsed)
        labels = parsed if are_integers else words
        return {
            "labels": labels[: len(classes)] or None,
            "pos_label": None if self.pos_label is None else labels[-1],
        }

    def _are_scores_named_by_class(self, is_truth_text: bool) -> bool:
        """Return whether the names of several --score columns can serve as the classes."""
        has_header = self.header is not False and self.sources.predictions[0].format != "npy"
        suit_truth = is_truth_text or all(name.isdigit() for name in self.score)
        return len(self.score) > 1 and has_header and suit_truth

    def _is_truth_text(self) -> bool:
        """Return whether the true labels are text, judging by the first rows."""
        names: list[Name] = self.columns.distinct()
        source = self.sources.predictions
        if self.sources.truth:
            source, names = self.sources.truth, list(self.true)
        chunk = first_chunk(source, Wanted(names), self.text_options)
        if chunk is None or self.text_labels:
            return self.text_labels
        column = to_column(chunk.columns[self.true[0]][:_ROWS_TO_JUDGE_LABELS], "--true")
        if not chunk.is_text(self.true[0]):
            return column.names is not None
        words = [str(word).strip() for word in column.objects() if word]
        return sum(map(_is_text_label, words)) > len(words) / 2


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


def _with_interval(metric: Accumulator) -> Accumulator:
    """Wrap a metric in a confidence interval, if it is of a kind that has one."""
    has_interval = metric._plans[0].metric._has_interval
    return ConfidenceInterval(metric) if has_interval else metric


def _is_text_label(word: str) -> bool:
    return not word.isdecimal() and isinstance(parse_key(word), str) and word != "NA"
