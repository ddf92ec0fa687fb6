"""Released names and signatures stay. Lines are only ever added to public_api.txt.

`python tests/test_public_api.py` prints today's lines.
"""

import importlib
import inspect
from pathlib import Path

import pytest

PINNED = Path(__file__).with_name("public_api.txt")
ENGINES = (
    "torch",
    "lightning",
    "torchmetrics",
    "transformers",
    "dask",
    "spark",
    "ray",
    "keras",
    "sklearn",
    "xgboost",
    "lightgbm",
)
MODULES = [
    "skigen_stream",
    "skigen_stream.custom",
    *(f"skigen_stream.integrations.{name}" for name in ENGINES),
]
INTERNAL = {
    "kind",
    "has_class_axis",
    "costly_to_merge",
    "blank",
    "check_schema",
    "allocate",
    "add",
    "load",
    "to_arrays",
    "nbytes",
    "slot_shape",
    "field",
    "by_cell",
    "add_fields",
    "add_if_within",
    "add_partial",
    "checks_range",
    "copied",
    "resized",
    "slot_bytes",
    "sentences",
    "of_part",
    "digest",
    "slot_weights",
    "may_refuse",
    "fold_bytes",
    "keeps_scores",
}
UNPINNED = "self", "sentences", "undo"


def parameters(function):
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # An exception class.
        return []
    return [
        ("*" if own.kind is own.KEYWORD_ONLY else f"{at}:")
        + own.name
        + (
            ""
            if own.default is own.empty
            else f"={getattr(own.default, '__name__', own.default)!r}"
        )
        for at, own in enumerate(own for own in found if own.name not in UNPINNED)
    ]


def entries(module):
    """For each name, its parameters and members. An inherited member stands under its owner."""
    exported = [getattr(module, name) for name in module.__all__]
    for name, value in zip(module.__all__, exported, strict=True):
        members = {}
        for base in reversed(value.__mro__ if inspect.isclass(value) else ()):
            if base.__module__.startswith("skigen_stream") and (
                base is value or base not in exported
            ):
                members |= {
                    k: v
                    for k, v in vars(base).items()
                    if not k.startswith("_") and k not in INTERNAL
                }
        methods = {key: own for key, own in members.items() if inspect.isfunction(own)}
        yield (
            f"{module.__name__}.{name}",
            [*parameters(value), *(f".{key}" for key in sorted(members))],
        )
        for key in sorted(methods.keys() - {"formula"}):
            yield f"{module.__name__}.{name}.{key}", parameters(methods[key])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("module", MODULES)
def test_nothing_released_has_gone_or_changed(module):
    today = dict(entries(pytest.importorskip(module)))
    pinned = {name: parts for name, *parts in map(str.split, PINNED.read_text().splitlines())}
    owner = lambda name: max((own for own in MODULES if name.startswith(own + ".")), key=len)  # noqa: E731
    assert today.keys() == {name for name in pinned if owner(name) == module}
    for name, parts in today.items():
        assert set(pinned[name]) <= set(" ".join(parts).split()), name


if __name__ == "__main__":
    for module in map(importlib.import_module, MODULES):
        for name, parts in entries(module):
            print(name, *parts)
