"""Decides whether `compare` was given a file for each model, and names the models."""

import os
from pathlib import PurePath

from ..errors import InputError
from ..tables.columns import Wanted
from ..tables.model_files import ModelFiles
from ..tables.source_file import COMPRESSIONS
from ..tables.sources import Sources, first_chunk
from ..tables.text_cells import is_list_cell
from .options import Inputs, Task


def sources_of(files: list[str], inputs: Inputs) -> Sources:
    """Return files that are read one after another."""
    truth, keys = inputs.truth_file or None, inputs.on or None
    return Sources(files, truth, keys, inputs.text_options, inputs.file_order)


def model_files(files: list[str], inputs: Inputs) -> ModelFiles:
    """Return files that are read side by side. A folder or a quoted glob is one model."""
    options, order = inputs.text_options, inputs.file_order
    by_model = {
        name: Sources([file], inputs.truth_file or None, None, options, order)
        for name, file in zip(file_names(files), files, strict=True)
    }
    first = next(iter(by_model.values()))
    keys = inputs.on or None
    return ModelFiles(first.predictions, first.truth, keys, options, order, by_model=by_model)


def names_one_model(files: list[str], inputs: Inputs) -> bool:
    """Return whether the options name the columns of just one model."""
    columns = inputs.value or inputs.pred or inputs.score or []
    if len(columns) < 2 or (inputs.pred and inputs.score and len(inputs.pred) == 1):
        return True
    if inputs.task is Task.text:  # Several --true columns are references for one prediction.
        return False
    has_class_scores = inputs.task is Task.multiclass and bool(inputs.score)
    has_several_outputs = len(inputs.true or ()) > 1 and not inputs.value
    if not has_class_scores and not has_several_outputs:
        return False
    # A model then has several numbers a row. Only a column of lists holds them all.
    chunk = first_chunk(files[:1], Wanted(columns[:1]), inputs.text_options)
    if chunk is None or not chunk.n_rows:
        return False
    (cell,) = chunk.columns[columns[0]][:1].tolist()
    return not is_list_cell(cell)


def file_names(paths: list[str]) -> list[str]:
    """Return each file's stem; or, if stems repeat, the part of its path that differs.

    >>> file_names(["a.csv.zstd", "b.csv"]), file_names(["runs/a/test.csv", "runs/b/test.csv"])
    (['a', 'b'], ['a', 'b'])
    """
    stems = [_stem(path) for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    parts = [PurePath(os.path.normpath(path)).parts for path in paths]
    if len(set(parts)) < len(parts):
        raise InputError("One file is named twice. Give each model its own.")
    while all(len(each) > 1 for each in parts) and len({each[0] for each in parts}) == 1:
        parts = [each[1:] for each in parts]
    while all(len(each) > 1 for each in parts) and len({each[-1] for each in parts}) == 1:
        parts = [each[:-1] for each in parts]
    return [PurePath(*each).as_posix() for each in parts]


def _stem(path: str) -> str:
    name = PurePath(path)
    if name.suffix.lower() in COMPRESSIONS:
        name = name.with_suffix("")
    return name.stem or path


def state_names(paths: list[str]) -> list[str]:
    """Return the shortest kind of name that tells the saved states apart."""
    stems = [PurePath(path).stem for path in paths]
    for names in (stems, paths):
        if len(set(names)) == len(names):
            return names
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]
