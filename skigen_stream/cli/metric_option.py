"""Parses the value of a --metric, which is written `name` or `name:key=value,key=value`."""

import importlib
import re
from collections.abc import Collection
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


def expand_at_k(spec: str, known_names: Collection[str]) -> str:
    """Rewrite ndcg_at_10 as ndcg:k=10, so that a metric can be asked for as it is reported."""
    match = re.fullmatch(r"(\w+)_at_(\d+)(?::(.*))?", spec)
    if match is None:
        return spec
    name, k, other_settings = match.groups(default="")
    if f"{name}_at_k" in known_names:
        name = f"{name}_at_k"
    return f"{name}:k={k},{other_settings}"


def expand_rouge(spec: str) -> str:
    """Rewrite rouge_l as rouge:kind=L, so that it can be asked for as it is reported."""
    match = re.fullmatch(r"(?i)rouge_?(1|2|l|lsum)(?::(.*))?", spec)
    if match is None:
        return spec
    kind, other_settings = match.groups(default="")
    return f"rouge:kind={kind.capitalize()},{other_settings}"


def expand_quantile(spec: str) -> str:
    """Rewrite quantile_0.95 as quantile:q=0.95, so that it can be asked for as it is reported."""
    match = re.fullmatch(r"quantile_([-\d.e]+)(?::(.*))?", spec)
    if match is None:
        return spec
    q, other_settings = match.groups(default="")
    return f"quantile:q={q},{other_settings}"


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
