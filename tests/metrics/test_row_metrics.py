"""A user's own metric of text or of lists."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import routes
from support.custom_metrics import Overlap, WordRecall

import skigen_stream as ss
from skigen_stream.custom import RowMetric, check_laws


def objects(rows):
    return np.fromiter(rows, object, len(rows))


CONTAINERS = list, tuple, objects, pd.Series, pl.Series, pa.array
REFERENCES, HYPOTHESES = ["a b c", "42", "", "NA x", "d"], ["a c", "42", "e", "NA", ""]
WANTED, FOUND = [["a", "b"], [], ["c"], ["a", "c", "d"]], [["b"], ["a"], [], ["c", "d"]]


@pytest.mark.parametrize("container", [*CONTAINERS, np.array, lambda r: pd.DataFrame({"a": r})])
@pytest.mark.parametrize("route", ["queued", "blocks"])
def test_text_from_any_container(container, route, monkeypatch):
    routes.force(route, monkeypatch)
    metric = WordRecall()
    for _ in range(4):
        metric.update(container(REFERENCES * 5), container(HYPOTHESES * 5))
    assert metric.compute() == pytest.approx(4 / 7)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("route", ["queued", "blocks"])
def test_lists_from_any_container(container, route, monkeypatch):
    routes.force(route, monkeypatch)
    assert Overlap().update(container(WANTED * 9), container(FOUND * 9)).compute() == 3 / 4
    assert Overlap().update(container([[1], [2, 3]]), np.array([[1, 2], [2, 3]])).compute() == 1.5


def test_they_keep_the_laws_and_nest():
    check_laws(WordRecall(), (REFERENCES, HYPOTHESES))
    check_laws(Overlap(), (WANTED, FOUND))
    weighted = WordRecall().update(["a b", "c"], ["a", "c"], sample_weight=[1, 2])
    assert weighted.compute() == WordRecall().update(["a b", "c", "c"], ["a", "c", "c"]).compute()
    models = ss.Comparison(ss.MetricSet([WordRecall(), ss.Accuracy()]), ["old", "new"])
    models.update(REFERENCES, {"old": HYPOTHESES, "new": REFERENCES})
    assert models.compute()["new"]["word_recall"].difference == pytest.approx(3 / 7)
    by_user = ss.Averaged(WordRecall()).update(["a b", "c", "d"], ["a", "c", ""], per=[1, 1, 2])
    assert by_user.compute() == pytest.approx(1 / 3)
    table = pd.DataFrame({"wanted": WANTED, "found": FOUND})
    assert ss.evaluate(Overlap(), table, y_true="wanted", y_pred="found").compute() == 3 / 4


def test_a_missing_truth_may_be_omitted():
    assert WordRecall(nan_policy="omit").update(["a", None], ["a", None]).compute() == 1
    assert Overlap(nan_policy="omit").update([[1], None], [[1], None]).n_samples == 1
    assert Overlap(nan_policy="omit").update([None], [None]).update([None], [[1]]).n_samples == 0


@pytest.mark.parametrize(
    ("metric", "truth", "pred", "words"),
    [
        (WordRecall(), "a b", "a", "y_true is one string"),
        (WordRecall(), ["a", None], ["a", "b"], "y_true has missing.*row 1"),
        (WordRecall(), ["a", "b"], ["a", np.nan], "y_pred has missing.*row 1"),
        (WordRecall(), ["a", "b"], [1, 2], "y_pred has values that are not text"),
        (WordRecall(), ["a", 7], ["a", "b"], r"not text \(7 at row 1"),
        (WordRecall(), [["a", "b"]], ["a"], "Give each row a string"),
        (WordRecall(), ["a", "b"], ["a"], "2 rows and y_pred has 1"),
        (Overlap(), ["ab", "c"], [["a"], []], "Give each row a list"),
        (Overlap(), [["a"], "bc"], [["a"], []], "row 1 is 'bc'"),
        (Overlap(), [["a"], None], [["a"], []], "y_true has missing.*row 1"),
        (Overlap(), [None], [["a"]], "y_true has missing.*row 0"),
        (Overlap(), [[1], [2]], [[1], [2, None]], "lists with missing values.*row 1"),
    ],
)
def test_bad_input_is_named(metric, truth, pred, words):
    with pytest.raises(ss.InputError, match=words):
        metric.update(truth, pred)
    assert metric.n_samples == 0


class Echo(RowMetric):
    row_types = ("list", "list")

    def of_row(self, y_true, y_pred):
        return np.inf if y_true == [0] else y_pred


@pytest.mark.parametrize(
    ("truth", "pred", "words"),
    [
        ([[0]], [[1]], "NaN or huge"),
        ([[1], [1]], [[1], [1, 2]], "as many numbers for every row"),
        ([[1]], [["a"]], "must return a number"),
        ([[1]], [[1, 2]], "earlier rows had"),
    ],
)
def test_a_bad_result_of_the_function_changes_nothing(truth, pred, words):
    metric = Echo().update([[1]], [[5]])
    with pytest.raises(ss.InputError, match=words):
        metric.update(truth, pred)
    assert metric.compute() == 5


def test_settings_that_would_do_nothing_are_refused():
    for settings in ({"flatten": True}, {"ignore_index": -100}):
        with pytest.raises(ss.InputError, match=next(iter(settings))):
            Overlap(**settings)
