"""Says which extra to install when an optional dependency is absent."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}. Install skigen-stream[{extra}]; "
            f'in a clone, that is: pip install ".[{extra}]"',
            name=error.name,
        ) from None
