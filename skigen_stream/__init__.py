"""Streaming, mergeable evaluation metrics: update with batches, merge across workers, compute.

The public API is this module's `__all__`, `skigen_stream.custom` and `skigen_stream.integrations`.
"""

import importlib
import os
from typing import Any

__version__ = "0.3.0"

# Each name is imported on its first use, from the module that the stub beside this file gives.
_STUB = __loader__.get_data(os.path.join(os.path.dirname(__file__), "__init__.pyi")).decode()
_HOMES = {
    words[3]: words[1] for words in map(str.split, _STUB.splitlines()) if words[:1] == ["from"]
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
