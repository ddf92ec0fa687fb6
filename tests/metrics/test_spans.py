"""Spans from tags, ids and class scores."""

import warnings

import numpy as np
import pytest
from support.lists import LIST_COLUMNS

import skigen_stream as ss

NAMES = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "E-LOC", "S-LOC", "I-A-B", "B", "I"]
KINDS = {"f1_score": ss.SpanF1, "precision_score": ss.SpanPrecision, "recall_score": ss.SpanRecall}
TRUTH = [["B-PER", "I-PER", "O"], [], ["B-LOC", "O"], ["B-LOC"]]
PRED = [
    ["B-PER", "O", "O"],
    [],
    ["B-LOC", "B-PER"],
    ["I-LOC"],
]  # 2 hits, of 3 true and 4 predicted.


def drawn(rng, n, names=NAMES):
    truth = [rng.choice(names, length).tolist() for length in rng.integers(0, 9, n)]
    changed = lambda tag: tag if rng.random() < 0.8 else str(rng.choice(names))  # noqa: E731
    return truth, [[*map(changed, row)] for row in truth]


def test_a_span_cut_short_is_no_hit():
    assert ss.SpanF1().update([["B-PER", "I-PER", "O"]], [["B-PER", "O", "O"]]).compute() == 0


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", None])
@pytest.mark.parametrize("name", KINDS)
def test_it_equals_seqeval(name, average):
    seqeval = pytest.importorskip("seqeval.metrics")
    truth, pred = drawn(np.random.default_rng(0), 150)
    metric = KINDS[name](average=average)
    for start in range(0, 150, 7):
        metric.update(truth[start : start + 7], pred[start : start + 7])
    wanted = getattr(seqeval, name)(truth, pred, average=average)
    assert metric.compute() == pytest.approx(wanted, rel=1e-12)
    assert metric.classes == ["A-B", "LOC", "PER", "_"]


def test_tags_outside_the_scheme_are_read_as_in_seqeval_with_a_warning():
    seqeval = pytest.importorskip("seqeval.metrics")
    with pytest.warns(ss.errors.Notice, match="outside the scheme.*PER"):
        ss.SpanF1().update([["PER"]], [["O"]])
    names = [*NAMES, "PER", "ORG", "X", ".", "U-LOC", "L-LOC", "B_PER", "O-PER"]
    with warnings.catch_warnings(action="ignore"):
        for truth, pred in zip(*drawn(np.random.default_rng(1), 150, names), strict=True):
            wanted = seqeval.f1_score([truth], [pred])
            assert ss.SpanF1().update([truth], [pred]).compute() == pytest.approx(wanted)


@pytest.mark.parametrize("wrap", LIST_COLUMNS.values(), ids=LIST_COLUMNS)
def test_any_column_of_lists_will_do(wrap):
    assert ss.SpanF1().update(wrap(TRUTH), wrap(PRED)).compute() == 4 / 7
    assert ss.SpanF1().update(wrap([[]]), wrap([[]])).n_samples == 1


def padded(rows, filler):
    return np.array([[*map(NAMES.index, row)] + [filler] * (3 - len(row)) for row in rows])


@pytest.mark.parametrize("library", ["numpy", "torch", "list"])
def test_ids_and_logits_with_padding(library):
    wrap = np.ndarray.tolist if library == "list" else pytest.importorskip(library).asarray
    ids, logits = padded(PRED, 1), np.eye(len(NAMES))[padded(PRED, 1)]
    logits[1] = np.nan
    for pred in (ids, logits):
        metric = ss.SpanF1(labels=NAMES, ignore_index=-100)
        assert metric.update(wrap(padded(TRUTH, -100)), wrap(pred)).compute() == 4 / 7
        mask = wrap(padded(TRUTH, -100) >= 0)
        masked = ss.SpanF1(labels=NAMES).update(wrap(padded(TRUTH, 3)), wrap(pred), mask=mask)
        assert masked.compute() == 4 / 7


def test_a_span_goes_on_over_an_ignored_piece_of_a_word():
    metric = ss.SpanF1(labels=NAMES, ignore_index=-100)
    assert metric.update([[-100, 1, -100, 2]], [[3, 1, 0, 2]]).compute() == 1


@pytest.mark.parametrize("side", [0, 1])
def test_a_token_that_is_masked_on_either_side_is_dropped_from_both(side):
    ids = [np.array([[1, 3, 2]]), np.array([[1, 0, 2]])]
    ids[side] = np.ma.array(ids[side], mask=[[False, True, False]])
    assert ss.SpanF1(labels=NAMES).update(*ids).compute() == 1


def test_a_false_span_has_the_weight_and_the_group_of_its_own_sentence():
    weighted = ss.SpanPrecision().update(TRUTH, PRED, sample_weight=[1, 1, 3, 1])
    assert weighted.compute() == 4 / 8
    grouped = ss.Grouped(ss.SpanPrecision()).update(TRUTH, PRED, groups=[*"aabc"])
    assert grouped.compute() == {"a": 0, "b": 0.5, "c": 1}


def test_dropped_rows_are_not_read():
    metric = ss.SpanF1(nan_policy="omit")
    metric.update([None, ["O"], *TRUTH], [["B-X"], None, *PRED], mask=[1, 0, 1, 1, 1, 1])
    assert metric.compute() == 4 / 7


@pytest.mark.parametrize(
    ("truth", "pred", "message"),
    [
        ([["O"], ["O", "O"]], [["O", "O"], ["O"]], "row 0, y_true has 1 tags and y_pred has 2"),
        ([["O"]], [["O"], ["O"]], "1 rows"),
        (["B-PER", "O"], ["B-PER", "O"], "a list of tags"),
        ("O", "O", "one string"),
        ([["O"], ["O", None]], [["O"], ["O", "O"]], "missing.*row 1"),
        ([["O"], ["O"]], [["O"], None], "missing"),
        ([["O", ""]], [["O", "O"]], "no tags"),
        ([["O", -100]], [["O", "O"]], "ignore_index"),
        ([{"O"}], [{"O"}], "no order"),
        ([[0, -100]], [[0, 0]], "ignore_index=-100"),
        ([[0, 1]], [[0, 0.5]], "unknown ids"),
        ([[0]], [[[0.2, 0.8]]], "names 10 tags"),
        ([[0]], [[[np.nan] * 10]], "missing"),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(truth, pred, message):
    metric = ss.SpanF1(labels=NAMES).update(TRUTH, PRED)
    before = metric.to_bytes()
    with pytest.raises(ss.InputError, match=message):
        metric.update(truth, pred)
    assert metric.to_bytes() == before


def test_ids_need_names():
    with pytest.raises(ss.InputError, match="labels="):
        ss.SpanF1().update([[0, 1]], [[0, 1]])


@pytest.mark.parametrize("average", ["micro", "macro", None])
def test_a_stream_may_start_without_spans(average):
    empty = ss.ConfidenceInterval(ss.SpanF1(average=average)).update([["O"]] * 3, [["O"]] * 3)
    with warnings.catch_warnings(action="ignore"):
        empty.compute()
        ss.Comparison(ss.SpanF1(average=average), ["a", "b"]).update(
            [["O"]] * 3, {"a": [["O"]] * 3, "b": [["O"]] * 3}
        ).compute()
        merged = ss.from_bytes(empty.to_bytes()).merge(empty.copy().update(TRUTH, PRED))
        wanted = ss.SpanF1(average=average).update(TRUTH, PRED).compute()
        assert merged.compute()[0] == pytest.approx(wanted)


def test_models_that_predict_different_types_are_compared():
    pred = {"a": TRUTH * 9, "b": [*PRED * 8, ["O"] * 3, [], ["B-NEW", "O"], ["O"]]}
    comparison = ss.Comparison(ss.SpanF1(), ["a", "b"]).update(TRUTH * 9, pred)
    wanted = ss.SpanF1().update(TRUTH * 9, pred["b"]).compute() - 1
    assert comparison.compute()["b"].difference == pytest.approx(wanted)


def test_a_column_with_a_tag_a_row_is_warned_of_where_that_cuts_spans():
    column = np.array([["B-PER"], ["I-PER"], ["O"]])
    with pytest.warns(UserWarning, match="cuts the spans"):
        ss.SpanF1().update(column, column)
    words = [["B-PER"], ["B-PER"], ["I-LOC"]]
    assert ss.SpanF1().update(words, words).compute() == 1


@pytest.mark.parametrize("joined", ["B-PER I-PER O", "B-PER O", "O B-LOC"])
def test_a_sentences_tags_in_one_string_are_refused(joined):
    with pytest.raises(ss.InputError, match="several tags in one string"):
        ss.SpanF1().update([[joined]], [[joined]])
    assert ss.SpanF1().update([["B-Work Of Art"]], [["B-Work Of Art"]]).compute() == 1
