"""Turns --window and --every into a `Windowed`."""

import re

from ..accumulator import Accumulator
from ..composition.windowed import Windowed
from ..errors import InputError, led_by, warn
from ..state.state import State
from .options import Inputs

_YYYYMMDD = re.compile("20[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])")


def in_window(accumulator: Accumulator, inputs: Inputs) -> Accumulator:
    """Return the accumulator inside the window that the options ask for, if they ask for one."""
    if inputs.window is None:
        return accumulator
    is_count = inputs.window.isascii() and inputs.window.isdigit()
    try:
        return Windowed(
            accumulator, int(inputs.window) if is_count else inputs.window, inputs.every
        )
    except InputError as error:
        raise led_by("--window and --every:", error) from None


def warn_of_dates_as_steps(accumulator: Accumulator) -> None:
    """Warn if a window's numbered steps look like dates, which jump at the end of each month."""
    if not isinstance(accumulator, Windowed) or accumulator.every is not None:
        return
    latest = accumulator._intake.read(State.latest_step)
    if _YYYYMMDD.fullmatch(str(latest)):
        warn(
            f"The step {latest} looks like a date, but is read as a number, so a window loses the "
            "days before a month's end. Write it as YYYY-MM-DD, and pass --every 1d."
        )
