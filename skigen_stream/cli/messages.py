"""Prints errors and warnings to standard error, with remedies that name flags."""

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import typer

from ..errors import Explained, Remedy
from ..results.text import printable

EXIT_BAD_INPUT = 2

# The library's remedies name keywords. Here they are flags, or do not apply.
IN_FLAGS = {
    Remedy.OMIT_MISSING: "To leave such rows out, pass --nan-policy omit.",
    Remedy.MEND_OR_MASK: "Mend those rows, or remove them.",
    Remedy.CLIP_OR_MASK: "Clip them, or remove them.",
    Remedy.TEXT_OR_MASK: 'Give each row a text ("" if it is empty), or remove those rows.',
    Remedy.FLATTEN: "To make every element a sample, pass --metric NAME:flatten=true.",
    Remedy.NO_INTERVAL: "Leave it out, and get each model's value from `skigen-stream evaluate`.",
    Remedy.FROM_LOGITS: "If these are logits, pass --from-logits.",
    Remedy.RAW_SCORES: "If they are other scores, such as deciles, pass --raw-scores.",
    Remedy.CONFIDENCE: "If it is the predicted label's probability, name it with --confidence.",
    Remedy.TRUTH: "If the truth is in a file of its own, name that with --truth-file.",
    Remedy.ON: "To pair them by a key column, pass --on.",
    Remedy.FILE_ORDER: (
        "Pass --file-order natural to go by their numbers, or text to keep this order."
    ),
    Remedy.NAME_TRUTH: "Name the truth's column with --true.",
    Remedy.NAME_PREDICTIONS: "Name the predictions: --pred for values or labels, or --score.",
    Remedy.HEADER: "If that is so, pass --header.",
    Remedy.NO_HEADER: "If there is no header, pass --no-header, which numbers the columns from 0.",
    Remedy.ONE_HEADER: "If just one has a header, pass --no-header, and name that one's column.",
    Remedy.SHEET: "To choose, pass --sheet.",
    Remedy.COMPARE: "If they are two models' scores, use `skigen-stream compare`.",
    Remedy.UNPAIRED: "If they are meant to be independent rows, pass --unpaired.",
    Remedy.NOT_FROM_LOGITS: "For those, leave out --from-logits.",
    Remedy.THRESHOLD: "If these are scores, name the column with --score.",
    Remedy.ONE_HOT: "If these are scores, name the columns with --score.",
    Remedy.OMIT_NONFINITE: "Mend those rows, or remove them.",
    Remedy.THRESHOLD_OR_LABELS: "Give a --score for each class, or use --task binary.",
    Remedy.NAME_COLUMNS: "Name the columns with --labels.",
    Remedy.ONE_KIND: "Use one kind in the files, --pos-label and --labels.",
    Remedy.ATTEMPTS: "Name each row's problem with --per, or give a --value for each attempt.",
    Remedy.UNICODE_TOKENS: (
        "To keep them, name each ROUGE with that setting, as in --metric rouge_l:tokenize=unicode."
    ),
    Remedy.ONE_REFERENCE: (
        "Give one reference, or name the other metrics: --metric bleu --metric chrf --metric "
        "rouge_1 --metric rouge_2 --metric rouge_l --metric exact_match"
    ),
    Remedy.NAME_THE_IDS: "For ids or class scores, name the tags in order: --labels O,B-PER,...",
    Remedy.ALL_RATINGS: "To count those too, list every rating in --labels.",
    Remedy.ADD_LABEL: "List the classes with --labels, in the order of any --score columns.",
    Remedy.IGNORE_LABEL: "Or remove its rows.",
    Remedy.AVERAGE_FEWER: "",
    Remedy.POS_LABEL: "Pass --pos-label to name the positive class.",
    Remedy.POS_LABEL_IS: "the positive label is",
    Remedy.BINARY_NEEDS: "--task binary needs",
    Remedy.AVERAGE: "Use --task multiclass.",
    Remedy.ZERO_DIVISION: "To choose, pass --metric NAME:zero_division=0.",
    Remedy.MAX_BINS: "For finer bins, pass --metric NAME:max_bins=1000000.",
    Remedy.MAX_GROUPS: "",
    Remedy.WHOLE_STEPS: (
        "Steps are whole numbers. For timestamps, say how long a step lasts: --window 7d --every 1d"
    ),
    Remedy.TIMESTAMPS: (
        "Write times as 2026-03-01 or 2026-03-01T09:30, or store them as timestamps. For steps "
        "that are numbered, leave out --every."
    ),
    Remedy.PER: "Name the column of each row's query with --per.",
    Remedy.IDS: "If these are relevant ids and ranked ids, pass --ids.",
    Remedy.TAGS: "For lists of labels, name each metric as --metric NAME:tags=true.",
    Remedy.NOT_IDS: "For relevance and scores, leave out --ids.",
    Remedy.PADDING: "If it is padding, remove it, or pass --metric NAME:ignore_index=VALUE.",
    Remedy.QUERY_IN_KEYS: (
        "A run need not match its judgements if --per names the query's column, and --on names "
        "both that and the item's."
    ),
    Remedy.MAX_ITEMS: "",
    Remedy.MORE_BINS: "To lessen that, pass --max-bins 1000000, also when you save a state.",
    Remedy.MAX_VALUES: "If you do want this many, pass --metric value_counts:max_values=N.",
    Remedy.NOT_NUMBERS: "To count text, pass --metric value_counts.",
    Remedy.NOT_CATEGORIES: "For measurements, pass --metric histogram.",
    Remedy.NUMBERS_AS_TEXT: "To read a text file's numbers as text, pass --text-labels.",
    Remedy.NO_MATRIX: "Choose other metrics with --metric.",
    Remedy.UPDATE: "",
    Remedy.TEXT_LABELS: "Correct it; or, if these are all labels, pass --text-labels.",
    Remedy.DECIMAL: "Use one decimal mark throughout, and state it: --decimal , or --decimal .",
    Remedy.ENCODING: "Pass its encoding, such as --encoding cp1252 or --encoding utf-16.",
    Remedy.BACKSLASH_QUOTING: "If Spark wrote it, pass --quoting backslash.",
    Remedy.NO_QUOTING: "If its quotation marks are plain text, pass --quoting none.",
}


def say(label: str, message: object, in_flags: Mapping[Remedy, str] = IN_FLAGS) -> None:
    """Print a message to standard error, after a label such as "error" or "note"."""
    print(f"{label}: {printable(_command_wording(message, in_flags))}", file=sys.stderr)


def _command_wording(message: object, in_flags: Mapping[Remedy, str]) -> str:
    """Return a message's text, with the command's version of each of its remedies."""
    if not isinstance(message, Explained):
        return str(message)
    sentences = [
        in_flags[sentence] if isinstance(sentence, Remedy) else sentence
        for sentence in message.sentences
    ]
    return " ".join(sentence for sentence in sentences if sentence)


@contextmanager
def reporting_problems(in_flags: Mapping[Remedy, str] = IN_FLAGS) -> Iterator[None]:
    """Print each distinct warning once, and turn bad input into a message and an exit status."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield
        except BrokenPipeError:  # As after `| head`. It is an OSError, but not bad input.
            raise
        except (Explained, OSError, MemoryError, ModuleNotFoundError) as error:
            say("error", error, in_flags)
            raise typer.Exit(EXIT_BAD_INPUT) from None
        finally:
            messages = (_command_wording(warning.message, in_flags) for warning in caught)
            for message in dict.fromkeys(messages):
                say("warning", message)
