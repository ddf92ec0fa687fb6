"""Works out the settings that a job gives to all its metrics, such as the classes."""

from typing import TypeAlias

from ..errors import InputError
from ..tables.parsing import parse_key
from .cells import has_lists_of_numbers, has_lists_of_text, has_text_labels
from .job import Job
from .options import Task

# Keyword arguments for metrics. Each metric takes those that it has.
Settings: TypeAlias = dict[str, object]

_PADDING_ID = -100  # That of token classifiers. No tag can have it.


def shared_settings(job: Job) -> Settings:
    """Return the settings that the options give to every metric that has them."""
    settings: Settings = {"nan_policy": job.nan_policy.value}
    if job.task is Task.retrieval:
        return settings | {"ids": job.ids}
    if job.task in (Task.regression, Task.text):
        return settings
    if job.task is Task.spans:
        return settings | {"labels": _listed_classes(job) or None, "ignore_index": _PADDING_ID}
    if job.task is Task.multilabel and has_lists_of_text(job):
        return settings | _tag_settings(job)
    settings["from_logits"] = job.from_logits
    settings["confidence"] = bool(job.confidence)
    settings |= _label_settings(job)
    if job.task in (Task.multiclass, Task.multilabel):
        settings["average"] = "macro"
    if job.task is Task.multiclass:
        settings["multi_class"] = "ovr"
    else:
        settings["threshold"] = 0.5 if job.uses_default_threshold else job.threshold
    return settings


def _listed_classes(job: Job) -> list[str]:
    return [word.strip() for word in job.labels.split(",")] if job.labels else []


def _tag_settings(job: Job) -> Settings:
    """Return the settings for a list of labels a row."""
    if job.has_scores or job.from_logits or job.confidence:
        raise InputError(
            "--true has lists of labels, which go with lists of predicted labels in --pred, and no "
            "scores. For scores, give the truth as 0 or 1 for each label."
        )
    return {"tags": True, "average": "macro", "labels": _listed_classes(job) or None}


def numbered_tag_settings(job: Job) -> Settings:
    """Return --labels as integers, for a metric with tags=true whose lists hold those."""
    labels = [parse_key(word) for word in _listed_classes(job)]
    are_integers = bool(labels) and all(isinstance(label, int) for label in labels)
    return {"labels": labels} if are_integers and has_lists_of_numbers(job) else {}


def _label_settings(job: Job) -> Settings:
    """Return `labels` and `pos_label`, as numbers or as text, whichever the files have."""
    classes = _listed_classes(job)
    if job.task is Task.multilabel:
        if not classes and len(job.true) > 1:
            classes = job.true
        return {"labels": classes or None}
    if not classes and len(job.score) < 2 and job.pos_label is None:
        return {}

    is_text = has_text_labels(job)
    if _are_scores_named_by_class(job, is_text) and not classes:
        classes = job.score
    words = list(classes)
    if job.pos_label is not None:
        words.append(job.pos_label.strip())
    parsed = [int(word) if word.isdecimal() else parse_key(word) for word in words]
    are_integers = not is_text and all(isinstance(label, int) for label in parsed)
    labels = parsed if are_integers else words
    return {
        "labels": labels[: len(classes)] or None,
        "pos_label": None if job.pos_label is None else labels[-1],
    }


def _are_scores_named_by_class(job: Job, is_truth_text: bool) -> bool:
    """Return whether the names of several --score columns can serve as the classes."""
    has_header = job.header is not False and job.sources.predictions[0].format != "npy"
    suit_truth = is_truth_text or all(name.isdigit() for name in job.score)
    return len(job.score) > 1 and has_header and suit_truth
