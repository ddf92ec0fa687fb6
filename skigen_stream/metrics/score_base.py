"""The family of metrics that read scores."""

from typing import Any, ClassVar

from ..errors import InputError
from ..inputs.formula import SampleFormula
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..inputs.score_readers import DistributionReader, ScoreReader
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from .class_base import ClassMetric
from .score_formulas import ScoreFormula


@with_settings
class ScoreMetric(ClassMetric):
    """optional: read only `y_score` or class scores; without them, a set leaves this metric out."""

    optional: bool = setting(default=False, check=checks.flag)

    _reads: ClassVar[type[ScoreReader]]
    _each_sample: ClassVar[type[ScoreFormula] | None] = None
    _is_mean_loss: ClassVar[bool] = True  # So that the labels of `multilabel` may be pooled.

    def _reader(self) -> Reader:
        return self._reader_of(self._reads)

    def _reader_of(self, reader_class: type[Reader], **overrides: Any) -> Reader:
        if self.multilabel and issubclass(reader_class, DistributionReader):
            if not self._is_mean_loss:
                raise InputError(
                    f"{type(self).__name__} is for one class a sample. Leave out multilabel, and "
                    "score each label's column by itself, or use a metric such as LogLoss."
                )
            overrides |= {"labels": (0, 1), "pos_label": 1}  # Every element is a yes or no.
        return super()._reader_of(reader_class, **overrides)

    def _sample_formula(self) -> SampleFormula | None:
        return None if self._each_sample is None else self._each_sample(self.from_logits)

    def _require_binary_scores(self, schema: Schema) -> None:
        if schema.positive is None:
            raise InputError(
                f"{type(self).__name__} is for binary scores, and these are {schema}. "
                "Pass one class's column, with y_true == that class."
            )
