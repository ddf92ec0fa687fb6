"""Published values, from shuffled, uneven batches that are merged across workers."""

import attrs
import numpy as np
import pytest
from support import data
from support.cases import EXPORTED, case
from support.published import FOLDER, SOURCES, assert_published, name_of, needs_data

import skigen_stream as ss
from skigen_stream.metrics.base import Metric

pd = pytest.importorskip("pandas")
pytestmark = [needs_data, pytest.mark.usefixtures("backend")]

METRICS = {case(kind).build().name: kind for kind in EXPORTED if issubclass(kind, Metric)}
ENTRIES = [
    pytest.param(source, entry, id=f"{source['file']}-{entry['metric']}-{entry.get('args', '')}")
    for source in SOURCES
    for entry in source["published"]
]


def prepared(source, entry):
    arguments, kind = entry.get("args", {}), METRICS[name_of(entry)]
    table = pd.read_csv(FOLDER / source["file"])
    truth, pred, score = source["truth"], source["prediction"], source["score"]
    if "label" in arguments:
        truth, pred = f"true_{arguments['label']}", f"pred_{arguments['label']}"
    columns = {"y_true": truth, "y_pred": pred, "y_score": score}
    columns["sample_weight"] = "weight" if arguments.get("weighted") else None
    columns["groups"] = "Resample" if "rows" in arguments else None
    offered = {
        **arguments,
        "pos_label": source["positive_label"],
        "labels": score if isinstance(score, list) else None,
        "n_features": source.get("n_features"),
    }
    metric = kind(**{f.name: offered[f.name] for f in attrs.fields(kind) if f.name in offered})
    return metric, {key: table[name].to_numpy() for key, name in columns.items() if name}


@pytest.mark.parametrize(("source", "entry"), ENTRIES)
def test_published_value(source, entry):
    metric, rows = prepared(source, entry)
    folds, rng = entry.get("args", {}).get("rows"), np.random.default_rng(0)
    if folds is None:
        got = data.streamed(metric, rows, rng).compute()
    elif "==" in folds:
        got = data.streamed(ss.Grouped(metric), rows, rng).compute()[folds.split()[-1]]
    else:
        by_fold = data.streamed(ss.Grouped(metric), rows, rng)
        first, last = folds.split()[-1].split("..")
        got = ss.merge(by_fold[fold] for fold in by_fold if first <= fold <= last).compute()
    assert_published(got, entry)
