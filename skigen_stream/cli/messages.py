"""Errors and warnings on standard error, in the command's own terms."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from ..errors import InputError, MergeError, StateError
from ..text import printable

BAD_INPUT = 2

# The library's remedies name keywords. Here they are flags.
_IN_FLAGS = {
    r'nan_policy="omit"': "--nan-policy omit",
    r"\b(from_logits|text_labels)=True": r"--\1",
    r"If these are scores, pass threshold=0.5": "If these are scores, name the column with --score",
    r'(?<![\w:,])(threshold|decimal|encoding|quoting)="?([\w.,-]*[\w,]|\.)"?': r"--\1 \2",
    r"labels=\[\.\.\.\]": "--labels",
    r"Add it to labels": "List the classes with --labels, in the order of any --score columns",
    r"but pos_label is 1 and": "but the positive label is 1 and",
    r"(?<![\w:,])pos_label\b": "--pos-label",
    r'average="binary" needs': "--task binary needs",
    r'Pass average="macro", .* or None': "Use --task multiclass",
    r"(, or)? drop (them|its rows|those rows) with (mask|ignore_index)": r"\1 remove them",
    r" Call update\(\) first\.| To average fewer classes, pass average_over\.": "",
    r"Pass --threshold 0.5, or pass labels as y_pred beside y_score": (
        "Give a --score for each class, or use --task binary"
    ),
    r"leave out from_logits": "leave out --from-logits",
    r"Set zero_division to choose": "To choose, pass --metric NAME:zero_division=0",
    r"see bounds\(\), or raise max_bins": "for finer bins, pass --metric NAME:max_bins=1000000",
    r" If you do want this many, raise max_groups\.": "",
    r"ClassificationReport and F1Score take any number": "Choose other metrics with --metric",
}


def say(kind: str, message: object) -> None:
    text = str(message)
    for pattern, replacement in _IN_FLAGS.items():
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"--(from|text)_", r"--\1-", text)
    print(f"{kind}: {printable(text)}", file=sys.stderr)


@contextmanager
def reporting_problems() -> Iterator[None]:
    """Print each distinct warning once, and turn bad input into a message and an exit status."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        except BrokenPipeError:
            raise
        except (InputError, MergeError, StateError, OSError, ModuleNotFoundError) as error:
            say("error", error)
            raise typer.Exit(BAD_INPUT) from None
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                say("warning", message)
