"""What an editor and `help` can tell of the package."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import skigen_stream as ss

ROOT = Path(__file__).parents[1]
USES = """\
import skigen_stream as ss

f1 = ss.F1Score(average="macro", labels=["a", "b"], zero_division=0)
accuracy: float = ss.Accuracy().update([1], [1]).compute()
loss: float = ss.log_loss([0, 1], [0.1, 0.9], normalize=False)
threshold: float = ss.BestThreshold().compute().threshold
values: dict[str, float] = ss.binary_metrics(threshold=0.5).compute_flat()
ss.F1Score(average="macor")  # wrong
ss.RocAuc(multi_class="ova")  # wrong
ss.MeanSquaredError(multioutput="raw")  # wrong
ss.Accuracy(treshold=0.5)  # wrong
ss.Accuracy().compute().upper()  # wrong
ss.Accuracy().update_and_compute([1], [1]).upper()  # wrong
text: str = ss.accuracy_score([1], [1])  # wrong
ss.f1_score([1], [1], average="macor")  # wrong
ss.ConfidenceInterval(f1, level="95%")  # wrong
"""


def test_a_type_checker_tells_right_uses_from_wrong(tmp_path):
    pytest.importorskip("mypy")
    (uses := tmp_path / "uses.py").write_text(USES)
    command = [sys.executable, "-m", "mypy", str(uses)]
    found = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    wrong = {str(at) for at, line in enumerate(USES.splitlines(), 1) if line.endswith("wrong")}
    assert set(re.findall(r":(\d+): error", found)) == wrong, found


def settings_of(public):
    if inspect.isclass(public) and not issubclass(public, ss.Accumulator):
        return []
    parameters = inspect.signature(public).parameters.values()
    return [p.name for p in parameters if p.kind is p.KEYWORD_ONLY or inspect.isclass(public)]


def test_help_describes_every_setting():
    lacking = [
        f"{name}.{setting}"
        for name in ss.__all__
        if callable(public := getattr(ss, name))
        for setting in settings_of(public)
        if not re.search(rf"^ +{setting}: \S", public.__doc__, re.MULTILINE)
    ]
    assert lacking == []
