"""The text metrics beside their references, in every container, and with bad input."""

import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.text_references import REFERENCES

import skigen_stream as ss
from skigen_stream.inputs.text_reader import MAX_CHARACTERS
from skigen_stream.metrics.text import extra, tokenizers

ENGLISH = "the The a an cat cats running runs sea 42 NA 3.5 1,000 7-up e.g. it's"
OTHER_SCRIPTS = "Straße İstanbul θάλασσα море 海 東京 ねこ समुद्र ٣ ² 🙂 é"
MARKS = '. , .. ! - ( ) " _ $ « 。 &amp; &quot; <skipped>'
PIECES = [*ENGLISH.split(), *OTHER_SCRIPTS.split(), *MARKS.split(), "-\n"]
GAPS = [" "] * 9 + ["", "", "  ", "\n", "\t", "\u00a0", " \n", "\x1c"]


def drawn(rng, n_rows, max_references):
    def variant(pieces):
        kept = [rng.choice(PIECES) if rng.random() < 0.2 else piece for piece in pieces]
        return "".join(piece + rng.choice(GAPS) for piece in kept if rng.random() < 0.9)

    sources = [rng.choice(PIECES, rng.choice([0, 1, 2, 6, 15])) for _ in range(n_rows)]
    lists = [[variant(row) for _ in range(rng.integers(max_references) + 1)] for row in sources]
    references = lists if max_references > 1 else [row[0] for row in lists]
    return references, [variant(row) for row in sources]


SETTINGS = [
    *((name, {}) for name in REFERENCES if name != "Rouge"),
    ("WordErrorRate", {"lowercase": True, "remove_punctuation": True}),
    ("CharacterErrorRate", {"lowercase": True, "remove_punctuation": True}),
    *(("Bleu", {"tokenize": name}) for name in ("intl", "zh", "char", "none")),
    *(("Bleu", {"smooth": name}) for name in ("floor", "add-k", "none")),
    ("Bleu", {"lowercase": True, "max_order": 2}),
    ("ChrF", {"word_order": 2, "beta": 1, "lowercase": True}),
    *(("Rouge", {"kind": kind}) for kind in ("1", "2", "L", "Lsum")),
    ("Rouge", {"kind": "1", "use_stemmer": True}),
    ("ExactMatch", {"normalize": "squad"}),
    ("TokenF1", {"normalize": None}),
]


@pytest.mark.filterwarnings("ignore:ROUGE's default")
@pytest.mark.parametrize(("name", "settings"), SETTINGS, ids=str)
def test_drawn_text_scores_as_in_the_reference(backend, name, settings, monkeypatch):
    monkeypatch.setattr("skigen_stream.metrics.text.passages._PART_CHARACTERS", 2000)
    monkeypatch.setattr("skigen_stream.kernels.subsequences._STRETCH", 3)
    rng = np.random.default_rng(0)
    for n_rows in [60, 60] + [1, 2] * 10:  # Few rows reach the smoothing, and empty corpora.
        references, hypotheses = drawn(rng, n_rows, 1 if "Error" in name else rng.choice([1, 4]))
        wanted = REFERENCES[name](references, hypotheses, None, None, **settings)
        got = getattr(ss, name)(**settings).update(references, hypotheses).compute()
        assert got == pytest.approx(wanted, abs=1e-12), (references, hypotheses)


def test_chrf_of_more_distinct_characters_than_one_key_holds(backend):
    rng = np.random.default_rng(0)
    codes = rng.integers(0x4E00, 0x9000, (8, 500))
    changed = np.where(rng.random(codes.shape) < 0.1, 0x4E00, codes)
    texts = [["".join(map(chr, row)) for row in rows] for rows in (codes, changed)]
    wanted = REFERENCES["ChrF"](*texts, None, None)
    assert ss.ChrF().update(*texts).compute() == pytest.approx(wanted, abs=1e-12)


def test_an_error_rate_pools_rows_and_is_no_mean_of_their_scores():
    metric = ss.WordErrorRate().update(["a b c d"], ["a b c d"]).update(["e"], ["f"])
    assert metric.compute() == 0.2


def test_a_script_that_rouge_would_drop_is_kept_or_warned_of():
    greek = ["Το πλοίο φεύγει αύριο"]  # noqa: RUF001
    assert ss.Rouge("1", tokenize="unicode").update(greek, greek).compute() == 1
    with pytest.warns(UserWarning, match='tokenize="unicode"'):
        assert ss.Rouge("1").update(greek, greek).compute() == 0
    assert ss.Rouge("1").update(["“go” — now"], ["go now"]).compute() == 1


def test_the_tokens_of_any_script():
    tokens = tokenizers.RougeTokenizer("unicode", False)("Été_2 東京へGo, समुद्र。ネコ")
    assert tokens == ["été", "2", "東", "京", "へ", "go", "समुद्र", "ネ", "コ"]


def objects(rows):
    return np.fromiter(rows, object, len(rows))


CONTAINERS = list, tuple, objects, pd.Series, pl.Series, pa.array
ANSWERS = ["42", "NA", "", "x"]


@pytest.mark.parametrize(
    "container", [*CONTAINERS, np.array, lambda rows: pd.DataFrame({"a": rows})]
)
def test_one_reference_a_row_from_any_container(container):
    references = ["42", "NA", "", "y z"]
    got = ss.text_metrics().update(container(references), container(ANSWERS)).compute()
    assert dict(got) == dict(ss.text_metrics().update(references, ANSWERS).compute())
    assert (got["exact_match"], got["word_error_rate"]) == (0.75, 0.5)
    assert " ".join(got) == "bleu chrf rouge_1 rouge_2 rouge_l word_error_rate exact_match"


RAGGED = [["a", "42"], ["NA"], ["b", "c", ""], ["y"]]
SQUARE = [["a", "42"], ["NA", "b"], ["c", ""], ["y", "z"]]


@pytest.mark.parametrize(
    "references",
    [
        *(container(rows) for container in CONTAINERS for rows in (RAGGED, SQUARE)),
        np.array(SQUARE),
        pd.DataFrame(SQUARE),
        pl.DataFrame(SQUARE, orient="row"),
        pa.array(RAGGED).to_pandas(),
        pd.Series(RAGGED, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
        np.ma.masked_equal([*SQUARE[:3], ["y", "x"]], "x"),
        [["a", "42"], "NA", ("b", ""), "y"],
        ["42", {"NA", "b"}, "", np.array(["y"])],
    ],
)
def test_several_references_a_row_from_any_container(references):
    assert ss.ExactMatch().update(references, ANSWERS).compute() == 0.75


@pytest.mark.parametrize("container", [list, pd.Series])
def test_sets_of_references_are_read_in_a_long_batch_too(container):
    references, hypotheses = container([{"a", "b"}] * 5000), ["a", "c"] * 2500
    assert ss.ExactMatch().update(references, hypotheses).compute() == 0.5


def test_sets_of_references_are_read_beside_a_head_of_lists():
    heads = ss.MultiTask({"answer": ss.ExactMatch(), "spans": ss.SpanF1()})
    tags = [["B-PER"], ["O"]]
    heads.update(
        {"answer": [{"a", "b"}, {"c"}], "spans": tags}, {"answer": ["b", "d"], "spans": tags}
    )
    assert heads.compute()["answer"] == 0.5


def test_rows_are_dropped_unseen_and_by_each_member_for_itself():
    references, hypotheses = [["a"], None, "skip", "b"], ["a", None, "c", "c"]
    members = {
        "all": ss.ExactMatch(nan_policy="omit"),
        "some": ss.ExactMatch(nan_policy="omit", ignore_index="skip"),
    }
    got = ss.MetricSet(members).update(references, hypotheses).compute()
    assert (got["all"], got["some"]) == (1 / 3, 1 / 2)
    assert ss.TokenF1().update([[], "x"], [7, "x"], mask=[False, True]).compute() == 1


def test_members_that_drop_as_many_rows_but_other_ones_share_no_texts():
    members = {name: ss.ExactMatch(ignore_index=name) for name in "ab"}
    assert ss.MetricSet(members).update(["a", "b"], ["a", "c"]).compute() == {"a": 0, "b": 1}


def test_a_row_is_ignored_only_if_all_its_references_are():
    metric = ss.ExactMatch(ignore_index="?").update([["?", "a"], ["?"], ["b"]], ["a", "a", "a"])
    assert (metric.compute(), metric.n_samples) == (0.5, 2)


def test_a_masked_hypothesis_drops_its_row():
    assert ss.ExactMatch().update(["a", "b"], np.ma.masked_equal(["a", "c"], "c")).compute() == 1


def test_words_of_three_letters_are_not_stemmed():
    texts = ["its was cats"], ["it wa cat"]
    wanted = REFERENCES["Rouge"](*texts, None, None, kind="1", use_stemmer=True)
    assert ss.Rouge("1", use_stemmer=True).update(*texts).compute() == pytest.approx(wanted)


def test_a_weight_repeats_a_row_and_small_weights_keep_bleu_below_one():
    references, hypotheses = ["a b c d e", "f g h"], ["a b x d e", "f g"]
    weighted = ss.text_metrics().update(references, hypotheses, sample_weight=[1, 2])
    repeated = ss.text_metrics().update([*references, "f g h"], [*hypotheses, "f g"])
    assert weighted.compute_flat() == pytest.approx(repeated.compute_flat())
    assert ss.Bleu().update(references, hypotheses, sample_weight=[1e-6, 1e-6]).compute() < 1


def test_a_set_tokenises_each_text_once_and_keeps_none(monkeypatch):
    seen, tokenize = [], tokenizers.RougeTokenizer.__call__
    monkeypatch.setattr(
        tokenizers.RougeTokenizer, "__call__", lambda self, t: seen.append(t) or tokenize(self, t)
    )
    metrics = ss.text_metrics().update(["private words"], ["other words"])
    assert sorted(seen) == ["other words", "private words"]
    assert "private" not in repr(metrics.state_dict())


def test_they_nest_in_means_over_items_and_paired_tests():
    rate = ss.Averaged(ss.WordErrorRate()).update(
        ["a b", "c", "d"], ["a b", "x", "x"], per=[1, 1, 2]
    )
    assert rate.compute() == pytest.approx(2 / 3)
    references, hypotheses = drawn(np.random.default_rng(0), 100, 1)
    models = ss.Comparison(ss.Bleu(), ["old", "new"])
    models.update(references, {"old": hypotheses, "new": references})
    old = REFERENCES["Bleu"](references, hypotheses, None, None)
    assert models.compute()["new"].difference == pytest.approx(1 - old)
    assert models.compute()["new"].p_value < 1e-6


LONG = "x" * (MAX_CHARACTERS + 1)


@pytest.mark.parametrize(
    ("references", "hypotheses", "words"),
    [
        ("ab", ["a", "b"], "y_true is one string"),
        (["a", "b"], "ab", "y_pred is one string"),
        (["a", None], ["a", "b"], "y_true has missing.*row 1"),
        (pa.array([["a"], None]), ["a", "b"], "y_true has missing.*row 1"),
        (["a", "b"], ["a", np.nan], "y_pred has missing.*row 1"),
        ([["a"], ["b", None]], ["a", "b"], "missing references.*row 1"),
        (pl.Series([["a"], ["b", None]]), ["a", "b"], "missing references.*row 1"),
        (["a", 7], ["a", "b"], r"not text \(7 at row 1"),
        (["a", b"b"], ["a", "b"], "not text.*row 1"),
        (["a", {"text": ["b"]}], ["a", "b"], "not text.*row 1"),
        (np.array([[1, 2], [3, 4]]), ["a", "b"], "y_true has values that are not text"),
        (["a", "b"], [1, 2], "y_pred has values that are not text"),
        ([["a"], []], ["a", "b"], "no reference.*row 1"),
        (["a", "b"], [["a", "b"], ["c", "d"]], "Give each row a string"),
        ([["a", "b"]], ["a", "b"], "an entry for each hypothesis"),
        (["a", ["b", "c"]], ["a", "b"], "several references.*row 1"),
        (["a", LONG], ["a", "b"], "y_true has texts of more than 500,000"),
        ([["a"], [LONG]], ["a", "b"], "y_true has texts of more than 500,000"),
        (["a", "b"], ["a", LONG], "y_pred has texts of more than 500,000"),
    ],
    ids=lambda value: f"{value!r:.30}",
)
def test_bad_input_is_named_and_loses_nothing(references, hypotheses, words):
    metrics = ss.text_metrics()
    for _ in range(4):  # Enough for a queue to start.
        metrics.update(["a", "b"], ["a", "c"])
    with pytest.raises(ss.InputError, match=words):
        metrics.update(references, hypotheses)
    assert (metrics.n_samples, metrics.compute()["exact_match"]) == (8, 0.5)


def test_a_tokeniser_that_would_download_a_model_is_refused():
    with pytest.raises(ss.InputError, match="13a"):
        ss.Bleu(tokenize="flores200")


def test_a_missing_package_names_the_extra(monkeypatch):
    extra.text_module.cache_clear()
    monkeypatch.setitem(sys.modules, "rapidfuzz.distance", None)
    with pytest.raises(ImportError, match=r"skigen-stream\[text\]"):
        ss.WordErrorRate().update(["a"], ["a"])


@pytest.mark.parametrize("metric", [ss.Bleu(), ss.ChrF(), ss.Rouge("L"), ss.TokenF1()], ids=repr)
def test_references_that_are_lists_of_tokens_are_warned_of(metric):
    references, hypotheses = ["the cat sat down", "a dog ran"], ["the cat sat", "one hound"]
    with pytest.warns(UserWarning, match=r'" "\.join\(tokens\)'):
        metric.copy().update([text.split() for text in references], hypotheses)


def test_several_answers_of_one_word_are_not_taken_for_tokens():
    answers = [["4", "four", "IV"], ["no", "no", "never"]]
    assert ss.TokenF1().update(answers, ["it is four", "no no"]).compute() == pytest.approx(7 / 12)
