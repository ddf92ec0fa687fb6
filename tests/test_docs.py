"""The examples in the README and the docs run, and print what they show."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support.cases import EXPORTED

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def beside_the_sample(tmp_path, monkeypatch):
    (tmp_path / "examples").mkdir()
    shutil.copy(ROOT / "examples" / "predictions.csv", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("COLUMNS", "100")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name
)
def test_python_examples(page):
    text = "\n".join(blocks(page, "pycon"))
    examples = doctest.DocTestParser().get_doctest(text, {"__name__": "docs"}, page.name, None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name
)
def test_command_examples(page):
    testing, commands = map(pytest.importorskip, ("typer.testing", "skigen_stream.cli.commands"))
    for example in (
        "".join(blocks(page, "console")).replace("\\\n", "").split("$ skigen-stream ")[1:]
    ):
        line, _, shown = example.partition("\n")
        result = testing.CliRunner().invoke(commands.app, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0
        assert doctest.OutputChecker().check_output(shown, result.stdout, doctest.ELLIPSIS), (
            result.stdout
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
        assert (page.parent / target).exists()


def test_every_accumulator_is_documented():
    text = (ROOT / "docs" / "metrics.md").read_text() + (
        ROOT / "docs" / "composition.md"
    ).read_text()
    assert [kind.__name__ for kind in EXPORTED if f"`{kind.__name__}" not in text] == []
