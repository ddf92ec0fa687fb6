"""Imports the packages of the extra `text`, each on its first use."""

import importlib
from functools import cache
from types import ModuleType


@cache
def text_module(name: str) -> ModuleType:
    """Return the module, or raise an `ImportError` that says what to install."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        package = name.partition(".")[0]
        raise ImportError(f"This metric needs {package}. Install skigen-stream[text].") from error
