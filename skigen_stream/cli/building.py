"""Builds the accumulator that a job's options ask for."""

import inspect

from .. import presets
from ..accumulator import Accumulator
from ..composition.averaged import Averaged
from ..composition.comparison import Comparison
from ..composition.confidence_interval import ConfidenceInterval
from ..composition.grouped import Grouped
from ..composition.metric_set import MetricSet
from ..composition.multi_task import MultiTask
from ..errors import InputError, Remedy, warn
from ..inputs.score_readers import MarginReader, RankReader
from ..metrics.attempts import PassAtK
from ..metrics.base import Metric
from ..metrics.calibration import CalibrationCurve, CalibrationMetric, ExpectedCalibrationError
from ..metrics.class_base import ClassMetric
from ..metrics.clustering import ClusteringMetric
from ..metrics.detection import DetectionAveragePrecision
from ..metrics.distributions import DistributionMetric
from ..metrics.labels.base import LabelMetric
from ..metrics.labels.matrices import ConfusionMatrix
from ..metrics.ranking.base import RankingMetric
from ..metrics.retrieval import RetrievalMetric
from ..metrics.score_base import ScoreMetric
from ..metrics.spans import SpanF1, SpanPrecision, SpanRecall
from ..metrics.text.base import TextMetric
from ..saving.description import with_shared_settings
from ..tables.columns import normalized
from .cells import has_one_value_a_row
from .job import Job
from .messages import IN_FLAGS, say
from .metric_option import expand_shorthand, metric_classes, metric_name, parse_settings
from .options import Task
from .settings import Settings, numbered_tag_settings, shared_settings

_SPAN_METRICS = SpanF1, SpanPrecision, SpanRecall


def build_accumulator(job: Job, with_plots: bool) -> Accumulator:
    """Return the empty accumulator. `with_plots` adds the metrics that only a report draws."""
    settings = shared_settings(job)
    metrics = _named_metrics(job, settings) if job.metric else _preset_metrics(job, settings)
    if job.confidence and not job.metric:
        calibration_error = with_shared_settings(ExpectedCalibrationError, settings)
        metrics["expected_calibration_error"] = calibration_error
    has_label_metric = any(isinstance(metric, LabelMetric) for metric in metrics.values())
    _note_assumptions(job, uses_labels=has_label_metric or (with_plots and not job.models))

    is_averaged = bool(job.per) and job.task is not Task.retrieval
    if is_averaged:
        metrics = {key: _over_items(job, metric) for key, metric in metrics.items()}
    if job.models:
        return _grouped(job, Comparison(MetricSet(metrics), job.models, sequential=job.sequential))
    if with_plots and not is_averaged and job.task in (Task.binary, Task.multiclass):
        _add_plotted_metrics(job, metrics, settings)
    if job.ci or job.units or job.sequential:
        metrics = {key: _with_interval(metric, job.sequential) for key, metric in metrics.items()}
    return _grouped(job, MetricSet(metrics))


def _over_items(job: Job, metric: Accumulator) -> Accumulator:
    """Return the metric's mean over what --per names. With a row an attempt, pass@k is one."""
    if isinstance(metric, PassAtK) and has_one_value_a_row(job):
        return metric
    return Averaged(metric)


def _note_assumptions(job: Job, uses_labels: bool) -> None:
    """Tell the user how scores will be read, where the options leave room for doubt."""
    if job.uses_default_threshold and uses_labels:
        say("note", "Scores of 0.5 or more count as positive. Pass --threshold to change that.")
    if job.task is Task.binary and len(job.score) == 2 and job.from_logits:
        reading = "The two --score columns are read as the logits of the two classes."
        say("note", f"{reading} {IN_FLAGS[Remedy.COMPARE]}")
    columns = set(map(normalized, job.score + job.pred))
    if job.task is Task.retrieval and not job.ids and columns & {"rank", "position"}:
        warn("The highest score ranks first. If 1 is the best rank, store the ranks' negatives.")


def _grouped(job: Job, accumulator: Accumulator) -> Accumulator:
    if job.slice:
        return MultiTask({column: Grouped(accumulator, column=column) for column in job.slice})
    return grouped_by(job.by, accumulator)


def grouped_by(by: list[str] | None, accumulator: Accumulator) -> Accumulator:
    """Return the accumulator inside the groups of --by, if there are any."""
    if not by:
        return accumulator
    return Grouped(accumulator, column=by[0] if len(by) == 1 else None)


def _add_plotted_metrics(job: Job, metrics: dict[str, Accumulator], settings: Settings) -> None:
    """Add a confusion matrix and a calibration curve, as far as the columns allow."""
    if job.has_labels:
        metrics.setdefault("confusion_matrix", with_shared_settings(ConfusionMatrix, settings))
    has_probabilities = (job.has_scores or job.confidence) and not job.raw_scores
    if has_probabilities and not job.metric:
        curve_settings = settings | {"n_bins": 10}
        labels = settings.get("labels")
        if job.task is Task.multiclass and isinstance(labels, list) and len(labels) == 2:
            curve_settings["pos_label"] = labels[1]  # The task takes no --pos-label.
        metrics["calibration_curve"] = with_shared_settings(CalibrationCurve, curve_settings)


def _preset_metrics(job: Job, settings: Settings) -> dict[str, Accumulator]:
    """Return the task's usual metrics, without those whose columns were not named."""
    if job.task is Task.spans:
        return {cls._default_name(): with_shared_settings(cls, settings) for cls in _SPAN_METRICS}
    preset = getattr(presets, f"{job.task}_metrics")
    parameters = inspect.signature(preset).parameters
    metric_set = preset(**{key: value for key, value in settings.items() if key in parameters})
    return {
        key: metric
        for key, metric in metric_set._members.items()
        if _has_inputs_for(job, type(metric))
    }


def _named_metrics(job: Job, settings: Settings) -> dict[str, Accumulator]:
    """Return the metrics that --metric asks for, by the keys of their results."""
    classes = {name: cls for name, cls in metric_classes().items() if _suits_task(job, cls)}
    specs = [expand_shorthand(spec) for spec in dict.fromkeys(job.metric)]
    names = [metric_name(spec) for spec in specs]
    metrics: dict[str, Accumulator] = {}
    for spec, name in zip(specs, names, strict=True):
        if name not in classes:
            known = ", ".join(sorted(classes))
            sentences = [f"--task {job.task} has no metric {name!r}. It has {known}."]
            if job.task is Task.retrieval:
                sentences.append("A cut is written as in ndcg_at_10.")
            raise InputError(*sentences)
        cls = classes[name]
        overrides = parse_settings(spec, cls)
        if overrides.get("tags") is True:
            overrides = numbered_tag_settings(job) | overrides
        if "threshold" not in overrides:
            _require_inputs_for(job, cls, name)
        elif job.pred and job.score:
            raise InputError(f"{name}'s threshold cuts --score, so leave out --pred.")
        metric = with_shared_settings(cls, settings | overrides)
        is_ambiguous = names.count(name) > 1 and metric.name == name
        key = spec if is_ambiguous else metric.name
        if key in metrics:
            raise InputError(f"Two metrics are named {key!r}. Give each its own name.")
        if isinstance(metric, DistributionMetric) and metric.name == name and len(job.true) == 1:
            # The state then says which column it is of, so that drift cannot take it for another.
            metric = with_shared_settings(cls, settings | overrides | {"name": str(job.true[0])})
        metrics[key] = metric
    return metrics


def _suits_task(job: Job, cls: type[Metric]) -> bool:
    if issubclass(cls, TextMetric):
        return job.task is Task.text
    if issubclass(cls, _SPAN_METRICS):
        return job.task is Task.spans
    if issubclass(cls, DetectionAveragePrecision):
        return job.task is Task.detection
    if issubclass(cls, RetrievalMetric):
        return job.task is Task.retrieval
    if issubclass(cls, ClassMetric | ClusteringMetric):
        return job.task in (Task.binary, Task.multiclass, Task.multilabel)
    return job.task is Task.regression


def _has_inputs_for(job: Job, cls: type[Metric]) -> bool:
    """Return whether the named columns give the labels or the scores that a metric needs."""
    if not issubclass(cls, ScoreMetric):
        return job.has_labels or not issubclass(cls, LabelMetric)
    if job.confidence:
        return issubclass(cls, CalibrationMetric)
    only_ranks = issubclass(cls, RankingMetric) and job.task is not Task.multiclass
    takes_raw_scores = only_ranks or getattr(cls, "_reads", None) in (RankReader, MarginReader)
    return job.has_scores and (takes_raw_scores or not job.raw_scores)


def _require_inputs_for(job: Job, cls: type[Metric], name: str) -> None:
    if _has_inputs_for(job, cls):
        return
    if not issubclass(cls, ScoreMetric):
        raise InputError(f"{name} needs labels. Pass --threshold, or --pred.")
    if job.raw_scores:
        raise InputError(f"{name} needs probabilities or logits, and not --raw-scores.")
    raise InputError(f"{name} needs scores. Name their column with --score.")


def _with_interval(metric: Accumulator, sequential: int | None) -> Accumulator:
    """Wrap a metric in a confidence interval, if it is of a kind that has one."""
    has_interval = metric._plans[0].metric._has_interval
    return ConfidenceInterval(metric, sequential=sequential) if has_interval else metric
