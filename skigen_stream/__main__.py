"""`python -m skigen_stream` is the `skigen-stream` command."""

from .cli import main

if __name__ == "__main__":
    main()
