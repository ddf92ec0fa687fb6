"""The family of metrics that read scores."""

from typing import ClassVar

from ..errors import InputError
from ..inputs.formula import SampleFormula
from ..inputs.reader import Reader
from ..inputs.rows import Schema
from ..inputs.score_readers import ScoreReader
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

    def _reader(self) -> Reader:
        return self._reader_of(self._reads)

    def _sample_formula(self) -> SampleFormula | None:
        return None if self._each_sample is None else self._each_sample(self.from_logits)

    def _require_binary_scores(self, schema: Schema) -> None:
        if schema.positive is None:
            raise InputError(
                f"{type(self).__name__} is for binary scores, and these are {schema}. "
                "Pass one class's column, with y_true == that class."
            )
