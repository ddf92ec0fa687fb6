"""The `skigen-stream` command."""

import sys

from ..errors import needing_extra
from ..tables.temporary import cleaning_up_on_sigterm


def main() -> None:
    """Run the command, or say which extra to install if its dependencies are absent."""
    try:
        with needing_extra("cli"):
            from .commands import app
    except ModuleNotFoundError as error:
        print(f"skigen-stream: {error}", file=sys.stderr)
        sys.exit(2)
    with cleaning_up_on_sigterm():
        app(prog_name="skigen-stream")
