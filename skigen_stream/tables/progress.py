"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from ..errors import needing_extra

# It takes the number of rows read so far and, if it is known, their fraction of the source.
ReportProgress: TypeAlias = Callable[[int, float | None], None]


def ignore_progress(n_rows: int, share_read: float | None) -> None:
    """Report progress to nobody."""


@contextmanager
def progress_bar(is_shown: bool) -> Iterator[ReportProgress]:
    """Show a bar for the length of the block, and yield the function that advances it."""
    if not is_shown:
        yield ignore_progress
        return
    with needing_extra("cli"):
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeRemainingColumn

    counts = "{task.fields[rows]:,} rows, {task.fields[rate]:,.0f} a second"
    with Progress(
        BarColumn(),
        counts,
        TimeRemainingColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=None, rows=0, rate=0)
        start_time = bar.get_time()

        def report_progress(n_rows: int, share_read: float | None) -> None:
            rate = n_rows / max(bar.get_time() - start_time, 1e-9)
            total = None if share_read is None else 1
            bar.update(task, total=total, completed=share_read, rows=n_rows, rate=rate)

        yield report_progress
        bar.update(task, total=1, completed=1)
