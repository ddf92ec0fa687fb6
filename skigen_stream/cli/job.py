"""From the options of `evaluate` to an accumulator and the columns that feed it."""

import inspect
import math
from contextlib import closing
from itertools import islice
from typing import Any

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
from ..metrics.calibration import CalibrationCurve, CalibrationMetric, ExpectedCalibrationError
from ..metrics.class_base import ClassMetric
from ..metrics.clustering import ClusteringMetric
from ..metrics.labels.base import LabelMetric
from ..metrics.labels.matrices import ConfusionMatrix
from ..metrics.ranking.base import RankingMetric
from ..metrics.retrieval import RetrievalMetric
from ..metrics.score_base import ScoreMetric
from ..saving.description import with_shared_settings
from ..tables.columns import ColumnNames, Wanted, normalized
from ..tables.parsing import parse_key
from ..tables.sanity_checks import is_truth_also_prediction
from ..tables.sources import Sources, chunks_of
from .messages import IN_FLAGS, say
from .metric_option import metric_classes, own_settings, with_k_as_a_setting
from .options import Inputs, Task

_SEVERAL_MODELS = (
    "There are several predictions for one truth. To set models side by side, use "
    "`skigen-stream compare` with the same options."
)
_OF_ONE_ARRAY = {"mean", "perplexity_of_losses", "pass_at_k"}


def _listed(given: list[str] | None) -> list[str]:
    return given or []


@attrs.frozen(kw_only=True)
class Job(Inputs):
    sources: Sources
    models: list[str] = attrs.Factory(list)  # To compare. `pred` or `score` then has the first.

    task: Task
    true: list[str] = attrs.field(converter=_listed)
    pred: list[str] = attrs.field(converter=_listed)
    score: list[str] = attrs.field(converter=_listed)
    by: list[str] = attrs.field(converter=_listed)
    metric: list[str] = attrs.field(converter=_listed)

    @classmethod
    def of(cls, files: list[str], inputs: Inputs, compares: bool) -> "Job":
        given, models = attrs.asdict(inputs, recurse=False), inputs.pred or inputs.score or []
        if inputs.task is None:
            raise InputError(f"--task is missing. It is one of {', '.join(Task)}.")
        sources = Sources(files, inputs.truth_file or None, inputs.on or None, inputs.text)
        given["true"] = inputs.true or sources.only_columns(sources.truth, Remedy.NAME_TRUTH)
        if inputs.truth_file and not models:
            only = sources.only_columns(sources.predictions, Remedy.NAME_PREDICTIONS)
            are_scores = len(only) > 1 or inputs.raw_scores or inputs.from_logits
            given["score" if are_scores and inputs.task is not Task.regression else "pred"] = only
        if not compares:
            return cls(sources=sources, **given)
        if bool(inputs.pred) == bool(inputs.score) or not len(set(models)) == len(models) > 1:
            raise InputError(
                "Name two or more distinct models, the baseline first: all with --pred, or all "
                "with --score. A model's class scores go in one column of lists."
            )
        given["pred" if inputs.pred else "score"] = models[:1]
        return cls(sources=sources, models=models, **given)

    def __attrs_post_init__(self) -> None:
        self._check_flags_of_task()
        self._check_columns()

    def _check_flags_of_task(self) -> None:
        of_classes = {
            "--score": self.score,
            "--labels": self.labels,
            "--from-logits": self.from_logits,
            "--confidence": self.confidence,
            "--raw-scores": self.raw_scores,
        }
        of_binary = {"--pos-label": self.pos_label, "--threshold": self.threshold is not None}
        not_for: dict[Task, dict[str, Any]] = {
            Task.regression: of_binary | of_classes,
            Task.retrieval: of_binary | of_classes | {"--score": None},
            Task.multiclass: of_binary,
            Task.multilabel: {"--pos-label": self.pos_label},
        }
        for flag, value in not_for.get(self.task, {}).items():
            if value:
                raise InputError(f"{flag} does not apply to --task {self.task}. Leave it out.")

    def _check_columns(self) -> None:
        stems = {text.partition(":")[0] for text in self.metric}
        if not self.pred and not self.score and not (stems and stems <= _OF_ONE_ARRAY):
            raise InputError(Remedy.NAME_PREDICTIONS)
        if self.confidence and (
            self.score or len(self.pred) != 1 or self.threshold is not None or self.models
        ):
            raise InputError("--confidence goes with one --pred of labels, and no --score.")
        if self.raw_scores and (self.from_logits or not self.score):
            raise InputError("--raw-scores describes --score, and rules out --from-logits.")
        if len(self.sources.predictions) > 1 and self._is_its_own_truth():
            raise InputError(
                "One column is both the truth and the prediction. Several files are read one after "
                "another, not side by side.",
                Remedy.TRUTH,
            )
        most_scores = {
            Task.binary: 1 if self.raw_scores else 2,
            Task.retrieval: 1 if self.per else 0,
        }
        is_too_many = len(self.score) > (most_scores.get(self.task) or math.inf)
        n_preds = 1 if stems & {"interval_coverage", "mean_pinball_loss"} else len(self.pred)
        if len(self.true) == 1 and (n_preds > 1 or is_too_many):
            raise InputError(_SEVERAL_MODELS)
        takes_several = self.task in (Task.regression, Task.multilabel)
        if not takes_several and max(len(self.true), len(self.pred)) > 1:
            raise InputError(
                "Only --task regression and multilabel take several --true or --pred columns."
            )
        if self.pred and self.score and self.threshold is not None:
            raise InputError("--threshold makes labels from --score, so leave out --pred.")

    def _is_its_own_truth(self) -> bool:
        names = self.columns.distinct()
        truth, predicted = ({*map(normalized, own)} for own in (self.true, self.pred + self.score))
        if self.sources.truth or truth.isdisjoint([*predicted, *map(normalized, self.models)]):
            return False
        with closing(chunks_of(self.sources.predictions, Wanted(names), self.text)) as chunks:
            return any(is_truth_also_prediction(self.columns, chunk) for chunk in islice(chunks, 1))

    @property
    def columns(self) -> ColumnNames:
        true, pred, score, by = (
            own[0] if len(own) == 1 else own or None
            for own in (self.true, self.pred, self.score, self.by)
        )
        models = {name: name for name in self.models}
        return ColumnNames(
            true or [],
            pred and (models or pred),
            self.confidence or (score and (models or score)),
            self.weight,
            by,
            None,
            self.units,
            self.per,
            self.scale,
        )

    def accumulator(self, with_pictures: bool) -> Accumulator:
        shared = self._shared_settings()
        has_scores = bool(self.score) or self.threshold is not None
        members = (
            self._chosen(shared, has_scores) if self.metric else self._preset(shared, has_scores)
        )
        if self.confidence and not self.metric:
            members["expected_calibration_error"] = with_shared_settings(
                ExpectedCalibrationError, shared
            )
        if self._cuts_at_half and (
            with_pictures or any(isinstance(own, LabelMetric) for own in members.values())
        ):
            say("note", "Scores of 0.5 or more count as positive. Pass --threshold to change that.")
        if self.task is Task.binary and len(self.score) == 2 and self.from_logits:
            two = "The two --score columns are read as the logits of the two classes."
            say("note", f"{two} {IN_FLAGS[Remedy.COMPARE]}")
        if self.per and self.task is not Task.retrieval:
            members, with_pictures = {key: Averaged(own) for key, own in members.items()}, False
        if self.models:
            return self._by_group(Comparison(MetricSet(members), self.models))
        if with_pictures and self.task in (Task.binary, Task.multiclass):
            if self._has_labels:
                members.setdefault(
                    "confusion_matrix", with_shared_settings(ConfusionMatrix, shared)
                )
            if (has_scores or self.confidence) and not self.metric and not self.raw_scores:
                members["calibration_curve"] = self._calibration_curve(shared)
        if self.ci or self.units:
            members = {
                key: ConfidenceInterval(m) if m._plans[0].metric._has_interval else m
                for key, m in members.items()
            }
        return self._by_group(MetricSet(members))

    def _by_group(self, metric: Accumulator) -> Accumulator:
        return (
            Grouped(metric, column=self.by[0] if len(self.by) == 1 else None) if self.by else metric
        )

    @property
    def _cuts_at_half(self) -> bool:
        is_uncut = self.threshold is None and not self.pred and not self.raw_scores
        return is_uncut and self.task in (Task.binary, Task.multilabel)

    @property
    def _has_labels(self) -> bool:
        """Raw scores have no natural cut, but class scores always have a best class."""
        is_cut = self.threshold is not None or not self.raw_scores
        return is_cut or bool(self.pred) or self.task is Task.multiclass

    def _has_inputs_for(self, kind: type, has_scores: bool) -> bool:
        if not issubclass(kind, ScoreMetric):
            return self._has_labels or not issubclass(kind, LabelMetric)
        if self.confidence:
            return issubclass(kind, CalibrationMetric)
        is_ranked = issubclass(kind, RankingMetric) and self.task is not Task.multiclass
        needs_no_scale = is_ranked or getattr(kind, "_reads", None) in (RankReader, MarginReader)
        return has_scores and (needs_no_scale or not self.raw_scores)

    def _calibration_curve(self, shared: dict[str, Any]) -> Any:
        settings, labels = shared | {"n_bins": 10}, shared.get("labels") or []
        if self.task is Task.multiclass and len(labels) == 2:  # The task takes no --pos-label.
            settings["pos_label"] = labels[1]
        return with_shared_settings(CalibrationCurve, settings)

    def _shared_settings(self) -> dict[str, Any]:
        shared: dict[str, Any] = {"nan_policy": self.nan_policy.value}
        if self.task in (Task.regression, Task.retrieval):
            return shared
        shared |= {
            "from_logits": self.from_logits,
            "confidence": bool(self.confidence),
            **self._labels(),
        }
        if self.task is Task.multiclass:
            return shared | {"average": "macro", "multi_class": "ovr"}
        shared |= {"average": "macro"} if self.task is Task.multilabel else {}
        if self._cuts_at_half:
            return shared | {"threshold": 0.5}
        return shared | {"threshold": self.threshold}

    def _labels(self) -> dict[str, Any]:
        """--labels and --pos-label, as numbers or as text, whichever the files have."""
        words = [word.strip() for word in self.labels.split(",")] if self.labels else []
        if self.task is Task.multilabel:
            return {"labels": words or (self.true if len(self.true) > 1 else None)}
        if not words and len(self.score) < 2 and self.pos_label is None:
            return {}
        is_text = self._truth_is_text()
        are_named = self.header is not False and self.sources.predictions[0].format != "npy"
        are_classes = are_named and (is_text or all(map(str.isdigit, self.score)))
        if not words and len(self.score) > 1 and are_classes:
            words = self.score
        stated = [*words, *([] if self.pos_label is None else [self.pos_label.strip()])]
        numbers = [int(word) if word.isdecimal() else parse_key(word) for word in stated]
        labels = numbers if not is_text and all(isinstance(n, int) for n in numbers) else stated
        return {
            "labels": labels[: len(words)] or None,
            "pos_label": None if self.pos_label is None else labels[-1],
        }

    def _truth_is_text(self) -> bool:
        source, wanted = self.sources.truth or self.sources.predictions, self.columns.distinct()
        wanted = [*self.true] if self.sources.truth else wanted
        with closing(chunks_of(source, Wanted(wanted), self.text)) as chunks:
            chunk = next(chunks, None)
        if chunk is None or self.text_labels:
            return self.text_labels
        column = to_column(chunk.columns[self.true[0]][:1000], "--true")
        if not chunk.is_text(self.true[0]):
            return column.names is not None
        words = [str(word).strip() for word in column.objects() if word]
        return 2 * sum(
            not w.isdecimal() and isinstance(parse_key(w), str) and w != "NA" for w in words
        ) > len(words)

    def _preset(self, shared: dict[str, Any], has_scores: bool) -> dict[str, Any]:
        preset = getattr(presets, f"{self.task}_metrics")
        known = inspect.signature(preset).parameters
        members = preset(**{key: value for key, value in shared.items() if key in known})._members
        return {key: m for key, m in members.items() if self._has_inputs_for(type(m), has_scores)}

    def _chosen(self, shared: dict[str, Any], has_scores: bool) -> dict[str, Any]:
        kinds = {name: kind for name, kind in metric_classes().items() if self._suits(kind)}
        members: dict[str, Any] = {}
        texts = [with_k_as_a_setting(text, kinds) for text in dict.fromkeys(self.metric)]
        stems = [text.partition(":")[0] for text in texts]
        for text, stem in zip(texts, stems, strict=True):
            if stem not in kinds:
                raise InputError(
                    f"--task {self.task} has no metric {stem!r}. It has {', '.join(sorted(kinds))}."
                )
            own = own_settings(text, kinds[stem])
            if not self._has_inputs_for(kinds[stem], has_scores) and "threshold" not in own:
                if not issubclass(kinds[stem], ScoreMetric):
                    raise InputError(f"{stem} needs labels. Pass --threshold, or --pred.")
                if self.raw_scores:
                    raise InputError(f"{stem} needs probabilities or logits, and not --raw-scores.")
                raise InputError(f"{stem} needs scores. Name their column with --score.")
            if "threshold" in own and self.pred and self.score:
                raise InputError(f"{stem}'s threshold cuts --score, so leave out --pred.")
            metric = with_shared_settings(kinds[stem], shared | own)
            key = text if stems.count(stem) > 1 and metric.name == stem else metric.name
            if key in members:
                raise InputError(f"Two metrics are named {key!r}. Give each its own name.")
            members[key] = metric
        return members

    def _suits(self, kind: type) -> bool:
        if issubclass(kind, RetrievalMetric):
            return self.task is Task.retrieval
        is_of_classes = issubclass(kind, ClassMetric | ClusteringMetric)
        return self.task is not Task.retrieval and is_of_classes != (self.task is Task.regression)
