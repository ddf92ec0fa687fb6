"""The family of metrics that read scores."""

from typing import ClassVar

from ..inputs.reader import Reader
from ..inputs.score_readers import ScoreReader
from ..saving import settings as checks
from ..saving.settings import setting, with_settings
from .class_base import ClassMetric


@with_settings
class ScoreMetric(ClassMetric):
    """optional: read only `y_score` or class scores; without them, a set leaves this metric out."""

    optional: bool = setting(default=False, check=checks.flag)

    _reads: ClassVar[type[ScoreReader]]

    def _reader(self) -> Reader:
        return self._reader_of(self._reads)
