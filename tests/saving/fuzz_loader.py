"""Fuzzes the state loader: `python tests/saving/fuzz_loader.py -max_total_time=300`. Needs atheris.

Checksums stop nearly all damage to bytes, so most inputs edit a saved state's header and arrays
and pack them again. Loading may only raise StateError, and what loads must compute and save.
"""

import io
import json
import sys
import warnings
from pathlib import Path

import numpy as np

VALUES = [
    None,
    True,
    False,
    0,
    1,
    2,
    3,
    -1,
    64,
    2**31,
    2**63,
    -(2**63),
    10**400,
    0.5,
    float("nan"),
    float("inf"),
    "",
    "a",
    "labels",
    "values",
    "class scores",
    "multilabel",
    "binary scores",
    "predicted labels",
    "macro",
    "samples",
    "ovo",
    "RocAuc",
    "Metric",
    "Wrapper",
    [],
    [0],
    [1, 0],
    ["a", "b"],
    {},
    {"function": "f"},
    {"function": 1},
    {"date": "x"},
]
NUMBERS = [0, 1, 2, -1, 65, 255, 2**31, 2**62, -(2**63), np.nan, np.inf, 1e300]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def mutated(saved, choices):
    pick = choices.PickValueInList
    if not choices.ConsumeIntInRange(0, 7):
        at = choices.ConsumeIntInRange(0, len(saved))
        patch = choices.ConsumeBytes(8)
        return saved[:at] + patch + saved[at + len(patch) :]
    arrays = dict(np.load(io.BytesIO(saved)))
    header = json.loads(arrays.pop("header").tobytes())
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        if choices.ConsumeBool():
            node, key = pick(list(places(header)))
            node[key] = json.loads(json.dumps(pick(VALUES)))
        elif (array := arrays[name := pick(list(arrays))]).size and choices.ConsumeBool():
            array.flat[choices.ConsumeIntInRange(0, array.size - 1)] = np.array(
                pick(NUMBERS)
            ).astype(array.dtype)
        else:
            arrays[name] = pick(
                [array[:0], array[1:], array[::-1], array * 0, array[..., :1], array[None]]
            )
    np.savez(
        file := io.BytesIO(), header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays
    )
    return file.getvalue()


def main():
    import atheris

    with atheris.instrument_imports(include=["skigen_stream"]):
        import skigen_stream as ss
    seeds = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("fixtures/*/*.npz"))]

    def load_one(data):
        choices = atheris.FuzzedDataProvider(data)
        try:
            loaded = ss.from_bytes(mutated(choices.PickValueInList(seeds), choices))
        except ss.StateError:
            return
        loaded.compute_flat()
        loaded.to_bytes()

    warnings.simplefilter("ignore")
    atheris.Setup(sys.argv, load_one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
