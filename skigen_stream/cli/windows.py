"""Turns --window and --every into a `Windowed`."""

from ..accumulator import Accumulator
from ..composition.windowed import Windowed
from ..errors import InputError, led_by
from .options import Inputs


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
