"""Cuts a call short at a chosen line of the library."""

import itertools
import linecache
import sys
from contextlib import contextmanager


@contextmanager
def at_line(number, action):
    """Runs the action just before the library's line of that number, counted as they run."""
    lines, ran = itertools.count(), []

    def trace(frame, event, _):
        if not frame.f_globals.get("__name__", "").startswith("skigen_stream"):
            return None
        # Python delivers no signal between a `with` block's last line and its exit.
        is_header = linecache.getline(frame.f_code.co_filename, frame.f_lineno).split()[:1] == [
            "with"
        ]
        if event == "line" and not is_header and next(lines) == number:
            ran.append(True)
            action()
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        yield ran
    finally:
        sys.settrace(earlier)


def interrupt():
    raise KeyboardInterrupt


def count_lines(call):
    """How many of the library's lines the call runs."""
    lines = itertools.count()

    class AnyLine:
        def __eq__(self, number):
            next(lines)
            return False

    with at_line(AnyLine(), interrupt):
        call()
    return next(lines)
