"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..errors import needing_extra


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[int, float | None], None]]:
    """Yields a function that takes the rows read and, if it is known, the share of the source."""
    if not shown:
        yield lambda rows, share: None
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
        task, start = bar.add_task("", total=None, rows=0, rate=0), bar.get_time()

        def report(rows: int, share: float | None) -> None:
            rate = rows / max(bar.get_time() - start, 1e-9)
            bar.update(
                task, total=None if share is None else 1, completed=share, rows=rows, rate=rate
            )

        yield report
        bar.update(task, total=1, completed=1)
