"""The examples in the README and the manual run, and print what they show."""

import re

import pytest
from manual import BLOCK, ENVIRONMENT, PAGES, ROOT, Run
from support.cases import EXPORTED

WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text())]


def name_of(page):
    return str(page.relative_to(ROOT))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.filterwarnings("ignore:::(lightning|torch|dask).*")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name_of)
def test_examples_print_what_they_show(page, tmp_path, monkeypatch):
    """If one has changed for good reason, `python tools/manual.py PAGE` renews it."""
    text = page.read_text()
    for module in re.findall(r"^(?:>>> )?import ([\w.]+)", text, re.MULTILINE):
        pytest.importorskip(module)
    monkeypatch.chdir(tmp_path)
    for variable, value in ENVIRONMENT.items():
        monkeypatch.setenv(variable, value)
    assert Run(page).renewed() == text


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_accumulator_is_documented():
    pages = [ROOT / "docs" / "reference" / name for name in ("metrics.md", "wrappers.md")]
    text = "".join(page.read_text() for page in pages)
    assert [kind.__name__ for kind in EXPORTED if f"`{kind.__name__}" not in text] == []
