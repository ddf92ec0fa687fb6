"""The text of a --metric: a class's name, and settings."""

import importlib
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import attrs

from ..errors import InputError
from ..metrics.base import Metric
from ..metrics.losses import MeanLoss

_ITEM = re.compile(r"(?:\[[^]]*]|[^,])+")
_WORDS = {"none": None, "null": None, "true": True, "false": False}


def with_k_as_a_setting(text: str, kinds: Collection[str]) -> str:
    """So that a metric can be asked for by the name that it reports, such as ndcg_at_10."""
    if not (found := re.fullmatch(r"(\w+)_at_(\d+)(?::(.*))?", text)):
        return text
    stem = f"{found[1]}_at_k" if f"{found[1]}_at_k" in kinds else found[1]
    return f"{stem}:k={found[2]},{found[3] or ''}"


def metric_classes() -> dict[str, type]:
    skigen_stream: Any = importlib.import_module("skigen_stream")
    exported = (getattr(skigen_stream, name) for name in skigen_stream.__all__)
    metrics = [kind for kind in exported if isinstance(kind, type) and issubclass(kind, Metric)]
    return {kind._default_name(): kind for kind in metrics if kind is not MeanLoss}


def own_settings(text: str, kind: type) -> dict[str, Any]:
    """The settings in `name:key=value,key=value`."""
    stem, _, listed = text.partition(":")
    fields, settings = {field.alias: field for field in attrs.fields(kind)}, {}
    for key, _, value in (item.partition("=") for item in _ITEM.findall(listed)):
        if key not in fields:
            raise InputError(f"{stem} has no setting {key!r}. It has {', '.join(fields)}.")
        settings[key] = _setting(value.strip())
    for key, field in fields.items():
        if field.default is attrs.NOTHING and key not in settings:
            raise InputError(f"{stem} needs a setting. Pass --metric {stem}:{key}=VALUE.")
    return settings


def _setting(text: str) -> Any:
    if text.startswith("[") and text.endswith("]"):
        return [_setting(item.strip()) for item in text[1:-1].split(",")]
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return _WORDS.get(text.lower(), text)
