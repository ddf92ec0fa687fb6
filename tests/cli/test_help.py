import glob
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from support.command import run

PAYMENTS = Path(__file__).parents[2] / "examples" / "payments.csv"
COMMANDS = "evaluate", "compare", "drift", "merge", "show"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_under_a_topic(command):
    others = run(f"{command} --help").stdout.partition("Other options:")[2].partition("Examples:")
    assert re.findall(r"--[\w-]+", others[0]) == ["--help"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_with_three_examples_that_run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = pd.read_csv(PAYMENTS)[:2000]
    rows["new"] = rows.old.where(rows.fraud == 0, rows.old**0.9)
    for name, part in {"rows": rows, "week1": rows[:1000], "week2": rows[1000:]}.items():
        part.to_csv(f"{name}.csv", index=False)
    Path("parts").mkdir()
    for name in ("part1", "part2", "part3", "all", "parts/1"):
        run(f"evaluate week1.csv --value amount --save {name}.state")

    examples = run(f"{command} --help").stdout.partition("Examples:")[2].replace("\\\n", "")
    lines = re.findall(r"^  skigen-stream (.*)", examples, re.MULTILINE)
    assert len(lines) == 3
    for line in lines:
        words = [path for word in shlex.split(line) for path in glob.glob(word) or [word]]
        run(shlex.join(words))
