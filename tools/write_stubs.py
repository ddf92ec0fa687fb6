"""Writes skigen_stream/functional.pyi from the functions' signatures. A test keeps it current."""

import inspect
import re
import typing
from pathlib import Path

import skigen_stream as ss
from skigen_stream import functional

STUB = Path(__file__).parents[1] / "skigen_stream" / "functional.pyi"
HEAD = """# Written by tools/write_stubs.py.

from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

from .kernels.arrays import Array, ArrayLike, Floats
from .metrics.curves import CountsAtThresholds, DetPoints, PrecisionRecallPoints, RocPoints
from .values import HomogeneityCompletenessV, LikelihoodRatios, PrecisionRecallFscore
"""
RESULTS = {
    "class_likelihood_ratios": "LikelihoodRatios",
    "confusion_matrix": "Array",
    "confusion_matrix_at_thresholds": "CountsAtThresholds | Any",
    "det_curve": "DetPoints | Any",
    "homogeneity_completeness_v_measure": "HomogeneityCompletenessV",
    "multilabel_confusion_matrix": "Array",
    "pair_confusion_matrix": "Array",
    "precision_recall_curve": "PrecisionRecallPoints | Any",
    "precision_recall_fscore_support": "PrecisionRecallFscore",
    "roc_curve": "RocPoints | Any",
    "classification_report": "str",
}
# A keyword, the value of it that changes the result's type, and that type.
SWITCHES = {
    "average": (None, "Floats"),
    "multioutput": ("raw_values", "Floats"),
    "output_dict": (True, "dict[str, Any]"),
}


def text_of(annotation):
    if annotation is typing.Any:
        return "ArrayLike"
    text = annotation.__name__ if type(annotation) is type else repr(annotation)
    return re.sub(r"typing\.|collections\.abc\.", "", text).replace("NoneType", "None")


def line(name, parameters, result, fixed=None):
    parts, is_keyword = [], False
    for own in parameters:
        if own.kind is own.KEYWORD_ONLY and not is_keyword:
            parts.append("*")
            is_keyword = True
        default = "" if own.default is own.empty else " = ..."
        parts.append(
            fixed[1]
            if fixed and own.name == fixed[0]
            else f"{own.name}: {text_of(own.annotation)}{default}"
        )
    return f"def {name}({', '.join(parts)}) -> {result}: ..."


def stub():
    lines = [HEAD.replace("Literal, overload", "Literal, Optional, Union, overload")]
    for name in ss.__all__:
        if name not in vars(functional) or not hasattr(
            function := getattr(functional, name), "_kind"
        ):
            continue
        parameters, result = inspect.signature(function).parameters, RESULTS.get(name, "float")
        for key in SWITCHES.keys() & parameters if result in ("float", "str") else ():
            value, other = SWITCHES[key]
            fixed = key, f"{key}: {'None' if value is None else f'Literal[{value!r}]'}"
            overlap = "  # type: ignore[overload-overlap, unused-ignore]"
            lines += [
                "@overload",
                line(name, parameters.values(), other, fixed) + overlap,
                "@overload",
            ]
        lines.append(line(name, parameters.values(), result))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    STUB.write_text(stub())
