"""Runs the examples in the README and the manual. As a script, it renews what they show.

    python tools/manual.py [PAGE...]

A page's blocks run in order, in one namespace, in a folder that has the sample tables.
- A `pycon` block is a doctest. It is checked, and never rewritten.
- A `python` block's output is the `text` block that follows it, if there is one.
- A `console` block has lines `$ skigen-stream ...` and `$ echo $?`, each followed by its output.
A picture that a page saves goes to docs/pictures. Reports need `chromium` on the path for that.
"""

import contextlib
import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PICTURES = ROOT / "docs" / "pictures"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
ENVIRONMENT = {"MPLBACKEND": "agg", "COLUMNS": "100"}
REPORT_SIZE = "1100,1080"  # Pixels of a report's top that its picture shows.

BLOCK = re.compile(
    r"```(?P<language>pycon|python|console)\n(?P<code>.*?)```"
    r"(?:\n\n```text\n(?P<shown>.*?)```)?",
    re.DOTALL,
)
COMMAND = re.compile(r"^\$ (?P<line>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.MULTILINE)


class Run:
    """One run through a page, in the working folder."""

    def __init__(self, page: Path) -> None:
        self.page = page
        self.namespace: dict[str, object] = {"__name__": "manual"}
        self.exit_status = 0  # Of the last command, until the page shows it.
        self.last_output = ""

    def renewed(self) -> str:
        """Return the page's text, with what its examples print now."""
        Path("examples").mkdir()
        for sample in (ROOT / "examples").glob("*.csv"):
            shutil.copy(sample, "examples")
        return BLOCK.sub(self._renewed_block, self.page.read_text())

    def _renewed_block(self, block: re.Match[str]) -> str:
        if block["language"] == "pycon":
            self._check_doctest(block["code"])
            return block[0]
        if block["language"] == "console":
            renewed = COMMAND.sub(self._renewed_command, block["code"])
            self._require_success()
            return block[0].replace(block["code"], renewed)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(block["code"], self.page.name, "exec"), self.namespace)
        if block["shown"] is None:
            return block[0]
        shown = _kept_if_it_matches(block["shown"], printed.getvalue())
        return f"```python\n{block['code']}```\n\n```text\n{shown}```"

    def _check_doctest(self, code: str) -> None:
        test = doctest.DocTestParser().get_doctest(code, self.namespace, self.page.name, None, 0)
        runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
        if runner.run(test, clear_globs=False).failed:
            raise AssertionError(f"An example in {self.page} does not print what it shows.")
        self.namespace = test.globs

    def _renewed_command(self, command: re.Match[str]) -> str:
        from typer.testing import CliRunner

        from skigen_stream.cli.commands import app

        if command["line"] == "echo $?":
            printed, self.exit_status = f"{self.exit_status}\n", 0
        else:
            self._require_success()
            _, *arguments = shlex.split(command["line"].replace("\\\n", ""))
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            printed, self.exit_status = result.stdout + result.stderr, result.exit_code
            self.last_output = printed
        return f"$ {command['line']}\n{_kept_if_it_matches(command['shown'], printed)}"

    def _require_success(self) -> None:
        if self.exit_status:
            raise AssertionError(f"A command in {self.page} failed:\n{self.last_output}")


def _kept_if_it_matches(shown: str, printed: str) -> str:
    """Return what the page shows if that is right, as `...` may stand for part of it."""
    is_right = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
    return shown if is_right else printed


def _photograph(report: Path, picture: Path) -> None:
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # Without it, Chromium does not start as root.
    flags += [f"--window-size={REPORT_SIZE}", f"--screenshot={picture}"]
    subprocess.run(["chromium", *flags, report.resolve().as_uri()], check=True, capture_output=True)


def renew(page: Path) -> None:
    """Rewrite a page's outputs, and the pictures that it both makes and shows."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        text = Run(page).renewed()
        page.write_text(text)
        for name in re.findall(r"pictures/([\w-]+)\.png", text):
            picture, report = Path(f"{name}.png"), Path(f"{name}.html")
            if picture.exists():
                shutil.copy(picture, PICTURES)
            elif report.exists():
                _photograph(report, PICTURES / picture)


if __name__ == "__main__":
    os.environ.update(ENVIRONMENT)
    import matplotlib

    matplotlib.rcParams["savefig.dpi"] = 140
    for chosen in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        renew(chosen)
