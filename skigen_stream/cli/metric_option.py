"""Parses the value of a --metric, which is written `name` or `name:key=value,key=value`."""

import importlib
import re
from contextlib import suppress
from typing import get_args

import attrs

from ..errors import InputError
from ..metrics.base import Metric
from ..metrics.losses import MeanLoss

# One key=value. It ends at a comma, unless that is within brackets.
_SETTING = re.compile(r"(?:\[[^]]*]|[^,])+")
_CONSTANTS = {"none": None, "null": None, "true": True, "false": False}


def metric_name(spec: str) -> str:
    """Return the value of a --metric without its settings."""
    return spec.partition(":")[0]


def expand_shorthand(spec: str) -> str:
    """Rewrite the name under which a metric is reported as its class's name and a setting.

    >>> [expand_shorthand(spec) for spec in ("ndcg_at_10", "rouge_l:use_stemmer=true", "bleu")]
    ['ndcg:k=10,', 'rouge:kind=L,use_stemmer=true', 'bleu']
    """
    name, _, settings = spec.partition(":")
    if match := re.fullmatch(r"(?i)rouge_?(1|2|l|lsum)", name):
        return f"rouge:kind={match[1].capitalize()},{settings}"
    if match := re.fullmatch(r"quantile_([-\d.e]+)", name):
        return f"quantile:q={match[1]},{settings}"
    if match := re.fullmatch(r"(\w+)_at_(\d+)", name):
        stem, k = match.groups()
        class_name = f"{stem}_at_k" if f"{stem}_at_k" in metric_classes() else stem
        return f"{class_name}:k={k},{settings}"
    return spec


def metric_classes() -> dict[str, type[Metric]]:
    """Return the public metrics by their default names."""
    package = importlib.import_module("skigen_stream")
    exports = [getattr(package, name) for name in package.__all__]
    classes = [cls for cls in exports if isinstance(cls, type) and issubclass(cls, Metric)]
    # MeanLoss takes a function, which a command line cannot give.
    return {cls._default_name(): cls for cls in classes if cls is not MeanLoss}


def parse_settings(spec: str, cls: type) -> dict[str, object]:
    """Return the settings in a --metric, refusing unknown ones and missing required ones."""
    name, _, written = spec.partition(":")
    fields = {field.alias: field for field in attrs.fields(cls)}
    settings = {}
    for setting in _SETTING.findall(written):
        key, _, value = setting.partition("=")
        if key not in fields:
            raise InputError(f"{name} has no setting {key!r}. It has {', '.join(fields)}.")
        value = value.strip()
        is_choice = value in get_args(fields[key].type)  # Such as "1" or "none", which are text.
        settings[key] = value if is_choice else _parse_value(value)
    for key, field in fields.items():
        if field.default is attrs.NOTHING and key not in settings:
            raise InputError(f"{name} needs a setting. Pass --metric {name}:{key}=VALUE.")
    return settings


def _parse_value(text: str) -> object:
    """Return a list, a number, a bool or None if the text reads as one, and otherwise text."""
    if text.startswith("[") and text.endswith("]"):
        return [_parse_value(item.strip()) for item in text[1:-1].split(",")]
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        return float(text)
    return _CONSTANTS.get(text.lower(), text)
