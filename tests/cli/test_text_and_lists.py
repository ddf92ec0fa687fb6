"""Texts, lists of tags and attempts, from files."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest
from support.command import flat, run

import skigen_stream as ss

pd = pytest.importorskip("pandas")
pytest.importorskip("sacrebleu")

ROWS = [
    ("42", "42"),
    ("07", "7"),
    ("1.50", "1.5"),
    ("NA", "NA"),
    ("null", ""),
    ("", "NaN"),
    ("", ""),
    (" yes ", "yes"),
    ("[1, 2]", "[1, 2]"),
    ('"Stop, now," he said', '"Stop, now," she said'),
    ("the road is open again today", "the road is open again"),
]
REFERENCES, HYPOTHESES = map(list, zip(*ROWS, strict=True))
TEXT = "--task text --true ref --pred hyp"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def expected():
    values = ss.text_metrics().update(REFERENCES, HYPOTHESES).compute()
    assert values["exact_match"] == pytest.approx(4 / 11)
    return pytest.approx(values)


def write(name, **columns):
    rows = list(zip(*columns.values(), strict=True))
    if name.endswith(".jsonl"):
        lines = [json.dumps(dict(zip(columns, row, strict=True))) for row in rows]
        Path(name).write_text("\n".join(lines))
    elif name.endswith(".csv"):
        with open(name, "w", newline="") as file:
            csv.writer(file).writerows([list(columns), *rows])
    elif name.endswith(".xlsx"):
        pd.DataFrame(columns).to_excel(name, index=False)
    else:
        pd.DataFrame(columns).to_parquet(name)
    return name


@pytest.mark.filterwarnings("ignore:.*only empty cells")
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_string_is_text_whatever_it_looks_like(suffix, expected):
    name = write(f"rows.{suffix}", ref=REFERENCES, hyp=HYPOTHESES)
    assert flat(f"evaluate {name} {TEXT}") == expected
    assert ss.evaluate(ss.text_metrics(), name, y_true="ref", y_pred="hyp").compute() == expected

    ids = list(range(len(ROWS)))
    truth = write(f"truth.{suffix}", id=ids, ref=REFERENCES)
    model = write(f"model.{suffix}", id=ids[::-1], hyp=HYPOTHESES[::-1])
    assert flat(f"evaluate {model} --truth-file {truth} --on id --task text") == expected


def test_empty_rows_count_only_where_every_column_is_text():
    Path("rows.csv").write_text("ref,hyp\na,b\n,\n\n")
    assert "only empty cells" in run(f"evaluate rows.csv {TEXT}").stderr
    assert flat(f"evaluate rows.csv {TEXT}")["exact_match"] == 0.5
    Path("rows.csv").write_text("id,ref,hyp\n1,a,b\n,,\n2,,\n")
    assert flat(f"evaluate rows.csv {TEXT}")["exact_match"] == 0.5


def test_spaces_after_delimiters_are_warned_of():
    Path("rows.csv").write_text("ref, hyp\nyes, yes\n")
    assert "part of the text" in run(f"evaluate rows.csv {TEXT}").stderr
    Path("rows.csv").write_text("ref,hyp\nyes, yes\n")
    assert "part of the text" not in run(f"evaluate rows.csv {TEXT}").stderr


def test_lone_columns_with_empty_texts(expected):
    write("truth.csv", ref=REFERENCES), write("model.csv", hyp=HYPOTHESES)
    job = "evaluate model.csv --truth-file truth.csv --task text"
    assert flat(job) == expected
    Path("model.csv").write_text("hyp\na\n\nb\n")
    assert 'Write ""' in run(job, status=2).stderr


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_txt_files_have_a_row_a_line(ending, expected):
    Path("ref.txt").write_text(ending.join([*REFERENCES, ""]), newline="")
    Path("hyp.txt").write_text(ending.join(HYPOTHESES), newline="")
    assert flat("evaluate hyp.txt --truth-file ref.txt --task text") == expected
    assert ss.evaluate(ss.text_metrics(), "hyp.txt", truth="ref.txt").compute() == expected
    Path("new.txt").write_text(Path("ref.txt").read_text())
    values = flat("compare hyp.txt new.txt --truth-file ref.txt --task text")
    assert values["new/exact_match/difference"] == pytest.approx(7 / 11)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_models_as_columns_and_as_files(suffix):
    name = write(f"rows.{suffix}", ref=REFERENCES, hyp=HYPOTHESES, new=REFERENCES)
    old = write(f"old.{suffix}", ref=REFERENCES, hyp=HYPOTHESES)
    new = write(f"new.{suffix}", ref=REFERENCES, hyp=REFERENCES)
    for job in (f"{name} {TEXT} --pred new", f"{old} {new} {TEXT}"):
        assert flat(f"compare {job}")["new/exact_match/difference"] == pytest.approx(7 / 11)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_null_is_missing_and_a_number_is_no_text(suffix):
    name = write(f"rows.{suffix}", ref=["a", None], hyp=["a", "b"], number=[1.5, 2])
    message = run(f"evaluate {name} {TEXT}", status=2).stderr
    assert "row 2" in message
    assert "--nan-policy omit" in message
    assert flat(f"evaluate {name} {TEXT} --nan-policy omit")["exact_match"] == 1
    job = f"evaluate {name} --task text --true hyp --pred"
    assert "missing" in run(job, "ref", status=2).stderr
    assert "text" in run(job, "number", status=2).stderr


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_the_message_about_several_references_leads_to_what_works(suffix):
    name = write(f"rows.{suffix}", ref=[["4", "four"], ["Oslo"]], hyp=["four", "Bergen"])
    message = run(f"evaluate {name} {TEXT}", status=2).stderr
    flags = shlex.split(message[message.index("--metric") :])
    assert flat(f"evaluate {name} {TEXT}", *flags)["exact_match"] == 0.5


def test_a_list_and_a_string_that_looks_like_one():
    job = f"{TEXT} --metric exact_match"
    write("rows.jsonl", ref=['["a"]', ["b", "c"], '["d"]'], hyp=['["a"]', "c", "d"])
    assert flat(f"evaluate rows.jsonl {job}")["exact_match"] == pytest.approx(2 / 3)
    write("rows.csv", ref=[["b", "c"]], hyp=["c"], other=["c"])
    assert "look like lists" in run(f"evaluate rows.csv {job}").stderr
    assert flat(f"evaluate rows.csv {job} --true other")["exact_match"] == 1


@pytest.mark.parametrize(
    ("spec", "metric"),
    [
        ("rouge:kind=1", ss.Rouge("1")),
        ("rouge_2", ss.Rouge("2")),
        ("rouge_lsum:use_stemmer=true", ss.Rouge("Lsum", use_stemmer=True)),
        ("bleu:tokenize=none,smooth=none", ss.Bleu(tokenize="none", smooth="none")),
        ("bleu:tokenize=13a,max_order=2", ss.Bleu(max_order=2)),
        ("chrf:word_order=2", ss.ChrF(word_order=2)),
        ("token_f1:normalize=none", ss.TokenF1(normalize=None)),
        ("exact_match:normalize=squad", ss.ExactMatch(normalize="squad")),
        ("character_error_rate:lowercase=true", ss.CharacterErrorRate(lowercase=True)),
    ],
)
def test_each_metric_and_its_settings(spec, metric):
    write("rows.csv", ref=REFERENCES, hyp=HYPOTHESES)
    value = metric.update(REFERENCES, HYPOTHESES).compute()
    assert flat(f"evaluate rows.csv {TEXT} --metric {spec}") == {metric.name: pytest.approx(value)}


def test_the_remedy_for_dropped_letters():
    write("rows.jsonl", ref=["καλό ταξίδι"], hyp=["καλό βράδυ"])
    flag = "--metric rouge_l:tokenize=unicode"
    assert flag in run(f"evaluate rows.jsonl {TEXT}").stderr
    assert flat(f"evaluate rows.jsonl {TEXT} {flag}") == {"rouge_l": 0.5}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_spans_from_tags_and_from_ids(suffix):
    tags = {"y": [["B-PER", "I-PER", "O"], ["B-PER"]], "p": [["B-PER", "O", "B-PER"], ["B-PER"]]}
    ids = {"yi": [[1, 2, 0], [1, -100]], "pi": [[1, 0, 1], [1, 1]]}
    job = f"evaluate {write(f'rows.{suffix}', **tags, **ids)} --task spans"
    values = pytest.approx({"span_f1": 0.4, "span_precision": 1 / 3, "span_recall": 0.5})
    assert flat(f"{job} --true y --pred p") == values
    assert flat(f"{job} --true y --pred p --labels O,B-PER,I-PER") == values
    assert flat(f"{job} --true yi --pred pi --labels O,B-PER,I-PER") == values
    assert "--labels" in run(f"{job} --true yi --pred pi", status=2).stderr


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_lists_of_labels(suffix):
    name = write(f"rows.{suffix}", y=[[], ["a"], ["b", "NA"]], p=[[], ["a", "b"], ["NA"]])
    job = f"evaluate {name} --task multilabel --true y --pred p"
    assert flat(job)["accuracy"] == pytest.approx(1 / 3)
    assert flat(job, "--metric", "f1_score:average=micro")["f1_score"] == pytest.approx(2 / 3)
    assert flat(job, "--labels", "a,b,NA,c")["hamming_loss"] == pytest.approx(2 / 12)


def test_indicators_written_as_strings_are_not_read_as_tags():
    write("rows.jsonl", y=[["1", "0"], ["0", "1"]], p=[["1", "1"], ["0", "1"]])
    run("evaluate rows.jsonl --task multilabel --true y --pred p", status=2)


def test_a_hypothesis_that_is_an_object():
    write("rows.jsonl", ref=["a", "b"], hyp=[["a"], {"text": "b"}])
    message = run(f"evaluate rows.jsonl {TEXT}", status=2).stderr
    assert "row 2 (line 2), column 'hyp': a value that is not text" in message


def test_a_txt_file_that_is_a_table():
    Path("ref.txt").write_text("id\tref\n1\ta\n")
    Path("hyp.txt").write_text("id\thyp\n1\ta\n")
    job = f"evaluate hyp.txt --truth-file ref.txt {TEXT}"
    assert "pass --header" in run(job, status=2).stderr
    assert flat(job, "--header")["exact_match"] == 1


def test_a_cell_that_is_no_list():
    Path("rows.csv").write_text("y,p\n['O'],['O']\n['O'],O O\n")
    message = run("evaluate rows.csv --task spans --true y --pred p", status=2).stderr
    assert "row 2" in message
    assert "not a list" in message


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_attempts_as_rows_and_as_lists(suffix):
    lists = [[True, False, False], [False, False, False, True, True]]
    long = write(f"long.{suffix}", ok=lists[0] + lists[1], problem=list("aaabbbbb"))
    wide = write(f"wide.{suffix}", ok=lists, suite=["x", "y"])
    assert "--per" in run(f"evaluate {long} --value ok --metric pass_at_2", status=2).stderr
    for job in (f"{long} --per problem", wide, f"{wide} --per suite"):
        values = flat(f"evaluate {job} --value ok --metric pass_at_2 --metric pass_at_k:k=1")
        assert values == pytest.approx({"pass_at_2": 41 / 60, "pass_at_1": 11 / 30})


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_message_about_lists_of_numbered_labels_leads_to_what_works(suffix):
    name = write(f"rows.{suffix}", y=[[1], [3], [0, 4]], p=[[1], [], [0, 2, 4]])
    job = f"evaluate {name} --task multilabel --true y --pred p"
    for metrics in ("", "--metric f1_score:tags=true --metric accuracy"):
        message = run(f"{job} {metrics}", status=2).stderr
        assert re.search("row 3.*, column 'y': a list unlike the others", message)
        assert "--metric NAME:tags=true" in message
        assert "=True" not in message
    job += " --metric hamming_loss:tags=true"
    assert flat(job) == {"hamming_loss": pytest.approx(2 / 15)}
    assert flat(job, "--labels", "0,1,2,3,4,5") == {"hamming_loss": pytest.approx(2 / 18)}


def test_tags_that_are_digits_in_quotes_stay_text():
    write("rows.jsonl", y=[["1"], ["0", "1"]], p=[["1"], ["0"]])
    job = "evaluate rows.jsonl --task multilabel --true y --pred p --labels 0,1,2"
    assert flat(job, "--metric", "hamming_loss:tags=true") == {"hamming_loss": pytest.approx(1 / 6)}


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("ref", "hyp", "column"), [([["a"], []], ["a", "b"], "ref"), (["a", "b"], ["a", None], "hyp")]
)
def test_a_row_without_a_text_is_to_be_mended_in_the_file(suffix, ref, hyp, column):
    name = write(f"rows.{suffix}", ref=ref, hyp=hyp)
    message = run(f"evaluate {name} {TEXT}", status=2).stderr
    assert re.search(f"row 2.*, column '{column}'.* or remove those rows", message)
    assert "mask" not in message


@pytest.mark.parametrize("command", ["evaluate hyp.txt", "compare ref.txt hyp.txt"])
def test_txt_files_that_differ_by_a_line_have_no_header_or_key_to_blame(command):
    Path("ref.txt").write_text("a\nb\n")
    Path("hyp.txt").write_text("a\nb\n\n")
    message = run(f"{command} --truth-file ref.txt --task text", status=2).stderr
    assert "Each line is a row, even an empty one." in message
    assert "--" not in message


def test_parquet_files_that_differ_by_a_row_have_no_header_to_blame():
    write("ref.parquet", ref=["a", "b"]), write("hyp.parquet", hyp=["a"])
    message = run("evaluate hyp.parquet --truth-file ref.parquet --task text", status=2).stderr
    assert "--on" in message
    assert "header" not in message


def test_lines_of_text_under_another_suffix_are_told_of_txt(tmp_path):
    for name in ("output.de", "reference.de"):
        (tmp_path / name).write_text("Ja, gern\nNein, danke\n")
    job = f"evaluate {tmp_path}/output.de --task text --truth-file {tmp_path}/reference.de"
    assert "suffix .txt" in run(job, status=2).stderr


def test_lists_of_one_length_that_are_no_indicators_get_the_commands_remedy(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"y": [3, 7], "p": [3, 5]}\n')
    job = f"evaluate {tmp_path}/rows.jsonl --task multilabel --true y --pred p"
    error = run(job, status=2).stderr
    assert ("NAME:tags=true" in error, "=True" in error) == (True, False)
