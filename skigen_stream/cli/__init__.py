"""The `skigen-stream` command."""

import sys

from ..errors import needing_extra


def main() -> None:
    """Run the command, or say which extra to install if its dependencies are absent."""
    try:
        with needing_extra("cli"):
            from .commands import app
    except ModuleNotFoundError as error:
        print(f"skigen-stream: {error}", file=sys.stderr)
        sys.exit(2)
    app(prog_name="skigen-stream")
