import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.command import flat, run

import skigen_stream as ss

ACCURACY = "--task binary --metric accuracy"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n", "utf-8")


def refusal(line):
    return run(line, status=2).stderr


def test_the_truth_in_a_file_of_its_own():
    write("gold.csv", "y", *"1010")
    write("model.csv", "y", *"1101")
    assert "--truth-file" in refusal(f"evaluate gold.csv model.csv {ACCURACY} --true y --pred y")
    assert "--truth-file" in run(f"evaluate gold.csv {ACCURACY} --true y --pred y").stderr
    for flags in ("--true y --pred y", ""):
        assert flat(f"evaluate model.csv --truth-file gold.csv {ACCURACY} {flags}") == {
            "accuracy": 0.25
        }
    write("short.csv", "y", *"110")
    assert "4 rows and the predictions have 3" in refusal(
        f"evaluate short.csv --truth-file gold.csv {ACCURACY}"
    )


def test_each_file_keeps_its_own_form_and_its_own_place_in_messages():
    write("gold.csv", "y;site", "0,5;a", "1,5;b", "oops;b")
    write("model.csv", "p,w", "1.5,1", "1.5,1", "1.5,1")
    job = "evaluate model.csv --truth-file gold.csv --task regression --true y --pred p"
    job += " --metric max_error"
    assert "gold.csv, row 3 (line 4), column 'y'" in refusal(job)
    write("gold.csv", "y;site", "0,5;a", "1,5;b", "4;b")
    assert flat(job, "--by", "site", "--weight", "w") == {"a/max_error": 1, "b/max_error": 2.5}


def test_keys_are_compared_as_written():
    write("gold.csv", "id,y", "007,1", "7,0", "a,1")
    write("model.csv", "id,y", "a,0", "7,0", "007,1")
    job = f"evaluate model.csv --truth-file gold.csv --on id {ACCURACY}"
    assert flat(job) == {"accuracy": 2 / 3}
    write("model.csv", "id,y", "a,0", "7,0", "07,1", "a,1")
    message = refusal(job)
    assert "1 key is only in the truth ('007')" in message
    assert "1 key is more than once in the predictions ('a')" in message
    write("model.csv", "id,y", "a,0", ",0")
    assert "model.csv, row 2" in refusal(job)
    write("model.csv", "id,y", "a,0", "7,0.5", "007,1")
    assert "model.csv, row 2" in refusal(job)


def test_a_file_without_a_header():
    write("rows.csv", "1,1", "0,0", "1,0", "1,1", "1,0", "0,0")
    job = "evaluate rows.csv --task binary --metric recall --true 0 --pred 1"
    assert "--no-header" in refusal(job)
    assert flat(job, "--no-header") == {"recall": 0.5}
    write("rows.csv", "0,1", "1,1", "0,1", "1,0")
    assert "--no-header" in run(job).stderr
    assert run(job, "--header").stderr == ""
    assert "3 rows read" in run(job).stdout


def test_a_lone_column_of_labels_may_have_no_header():
    write("gold.txt", "cat", "dog", "cat")
    write("model.txt", "cat", "cat", "cat")
    job = "evaluate model.txt --truth-file gold.txt --task multiclass --metric accuracy"
    assert "--no-header" in refusal(job)
    assert flat(job, "--no-header") == {"accuracy": 2 / 3}


def test_skipped_lines_are_counted():
    write("rows.csv", "Results", "y,p", "1,1", "y,p", "0,1")
    result = run(f"evaluate rows.csv {ACCURACY} --true y --pred p")
    assert "2 lines were skipped" in result.stderr
    assert "2 rows read, 0 dropped, 2 other lines skipped" in result.stdout


def test_arrays():
    np.save("gold.npy", [0, 1, 2, 2])
    np.save("model.npy", np.eye(3)[[0, 1, 2, 0]] * 0.7 + 0.1)
    got = flat("evaluate model.npy --truth-file gold.npy --task multiclass")
    assert (got["accuracy"], got["log_loss"]) == (0.75, pytest.approx(-np.log(0.8**3 * 0.1) / 4))
    np.save("gold.npy", np.array([None]))
    assert "plain numbers" in refusal("evaluate model.npy --truth-file gold.npy --task multiclass")


def test_score_columns_in_another_order_or_letter_case():
    write("rows.csv", "y,name,p0,p1,p2,Cat,Dog", "0,cat,1,0,0,1,0", "2,dog,0,0,1,0,1")
    job = "evaluate rows.csv --task multiclass --metric accuracy"
    assert "--labels" in run(f"{job} --true y --score p2 --score p0 --score p1").stderr
    assert run(f"{job} --true y --score p0 --score p1 --score p2").stderr == ""
    pd.read_csv("rows.csv").to_parquet("rows.parquet")
    for name in ("rows.csv", "rows.parquet"):
        assert flat(job.replace("rows.csv", name) + " --true name --score Dog --score Cat") == {
            "accuracy": 1
        }


def test_a_column_of_confidences():
    write("rows.csv", "y,p,c", "0,0,0.9", "1,1,0.9", "2,2,0.9", "2,0,0.9")
    job = "evaluate rows.csv --task multiclass --true y --pred p"
    assert flat(job, "--confidence", "c", "--report", "a.html")[
        "expected_calibration_error"
    ] == pytest.approx(0.15)
    assert "--confidence" in refusal(f"{job} --score c")
    write("rows.csv", "y,p,c,s", "0,0,0.95,0.6", "1,1,0.9,0.9", "0,0,0.99,0.7")
    job = job.replace("multiclass", "binary")
    assert "--confidence" in run(job, "--score", "c").stderr
    assert run(job, "--score", "s").stderr == ""


def test_scores_that_are_no_probabilities():
    write("rows.csv", "y,s", "0,2", "0,6", "1,5", "1,9")
    job = "evaluate rows.csv --task binary --true y --score s"
    assert "--raw-scores" in refusal(f"{job} --threshold 5")
    got = flat(f"{job} --threshold 5 --raw-scores")
    assert (got["accuracy"], got["roc_auc"], "log_loss" in got) == (0.75, 0.75, False)
    assert list(flat(f"{job} --raw-scores --report a.html")) == ["roc_auc", "average_precision"]


def test_multilabel_from_columns_or_from_lists():
    truth, scores = [[1, 0], [0, 1], [1, 1]], [[0.9, 0.6], [0.2, 0.7], [0.4, 0.8]]
    wanted = ss.multilabel_metrics(threshold=0.5).update(truth, scores).compute_flat()
    table = pd.DataFrame(np.hstack([truth, scores]), columns=[*"abpq"]).assign(y=truth, s=scores)
    table.to_csv("rows.csv")
    table.to_parquet("rows.parquet")
    for name in ("rows.csv", "rows.parquet"):
        for flags in ("--true y --score s", "--true a --true b --score p --score q"):
            assert flat(f"evaluate {name} --task multilabel {flags}") == wanted


def test_workbooks():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"y": [1, 0], "p": [1, 1]}).to_excel(book, sheet_name="first", startrow=2)
        pd.DataFrame({"y": [True, False], "p": [1, 0]}).to_excel(book, sheet_name="second")
    job = f"evaluate book.xlsx {ACCURACY} --true y --pred p"
    assert [flat(job, "--sheet", sheet)["accuracy"] for sheet in ("first", "second")] == [0.5, 1]
    assert "--sheet" in run(job).stderr
    assert "['first', 'second']" in refusal(f"{job} --sheet third")


def test_standard_input():
    table = pd.DataFrame({"y": ["a", "b"], "p": ["a", "a"]})
    for content in (
        table.to_csv(),
        table.to_parquet(),
        table.to_json(orient="records", lines=True),
    ):
        assert flat(f"evaluate - {ACCURACY} --true y --pred p --pos-label a", given=content) == {
            "accuracy": 0.5
        }


@pytest.mark.parametrize(
    ("name", "file_format"), [("a.zip", "zip"), ("a.pkl", "pickle"), ("a.csv.xz", "xz")]
)
def test_other_formats_are_named(name, file_format):
    table = pd.DataFrame({"y": [1]})
    writers = {
        "zip": table.to_csv,
        "pickle": table.to_pickle,
        "xz": table.to_csv,
    }
    writers[file_format](name)
    message = refusal(f"evaluate {name} {ACCURACY} --true y --pred p")
    assert file_format in message.partition(name)[2]


def test_a_name_that_stands_twice():
    write("rows.csv", "label,label", "1,1", "1,0")
    assert "label.1" in run(f"evaluate rows.csv {ACCURACY} --true label --pred label.1").stderr
    assert flat(f"evaluate rows.csv {ACCURACY} --true label --pred label.1") == {"accuracy": 0.5}


def test_money():
    job = "evaluate rows.csv --task regression --true y --pred p --metric mean_error"
    write("rows.csv", "y,p", '"$1,200.50",1200', "-$3.00,0")
    assert flat(job) == {"mean_error": 1.25}
    write("rows.csv", "y;p", "R$ 12,50;13,00 €", "R$ 1.000,00;1000 €")
    assert flat(job, "--decimal", ",") == {"mean_error": 0.25}
    write("rows.csv", "y,p", "$1.50,1", "€2.50,1")
    assert "row 2" in refusal(job)


def test_markers_beside_the_data_and_a_label_with_a_space():
    Path("out").mkdir()
    pd.DataFrame({"y": [" >50K", " <=50K"], "s": [0.9, 0.1]}).to_parquet("out/part-0.parquet")
    write("out/_SUCCESS", "{}")
    Path("out/_metadata").write_bytes(Path("out/part-0.parquet").read_bytes())
    for files in ("out/*", "out/_SUCCESS out/_metadata out/part-0.parquet"):
        result = run(f"evaluate {files} {ACCURACY} --true y --score s --pos-label ' >50K'")
        assert "1.00000" in result.stdout
        assert "2 rows read" in result.stdout


def test_keys_come_out_as_they_went_in_and_state_keeps_their_column():
    keys = ["a\N{NO-BREAK SPACE}b", "می\u200cرود", "👩\u200d🔬"]
    write("rows.csv", "y,p,place", *(f"1,1,{key}" for key in keys))
    run(f"evaluate rows.csv {ACCURACY} --true y --pred p --by place --save memory://a.state")
    shown = csv.DictReader(io.StringIO(run("show memory://a.state --format csv").stdout))
    assert [row["group"] for row in shown] == keys
    assert "\nplace " in run("show memory://a.state").stdout


MAE = "--task regression --metric mean_absolute_error"


def error_of(line):
    return flat(f"evaluate {line} {MAE}")["mean_absolute_error"]


@pytest.mark.parametrize(
    ("header", "gap", "more"), [("y", '""', ""), ("y", "", ""), ("y,site", ",", ",a")]
)
def test_an_empty_row_never_shifts_rows_that_are_paired_by_position(header, gap, more):
    write("gold.csv", header, *(cell + more if cell else gap for cell in ["1", "", "3", "4", ""]))
    write("model.csv", "p", "1", "3", "9", "")
    job = "model.csv --truth-file gold.csv --true y"
    assert "gold.csv: Line 3 is empty" in refusal(f"evaluate {job} {MAE}")
    write("gold.csv", header, *(cell + more for cell in ["1", "NA", "3"]), gap)
    assert error_of(f"{job} --nan-policy omit") == 3


@pytest.mark.parametrize("value", [12.125, 12.25])
def test_a_decimal_comma_leaves_typed_numbers_alone(value):
    table = pd.DataFrame({"y": ["R$ 12,50", "R$ 1.000,00"], "p": [value, 1000]})
    table.to_excel("rows.xlsx", index=False)
    table.assign(listed=[[value], [1000]]).to_json("rows.jsonl", orient="records", lines=True)
    for job in ("rows.xlsx --pred p", "rows.jsonl --pred p", "rows.jsonl --pred listed"):
        assert error_of(f"{job} --true y --decimal ,") == (12.5 - value) / 2


@pytest.mark.parametrize(("header", "flag"), [([], "--no-header"), (["y"], "")])
def test_a_lone_column_with_decimal_commas(header, flag):
    write("gold.csv", *header, "1,0", "2,0")
    write("model.csv", *header, "1,5", "2,5")
    assert error_of(f"model.csv --truth-file gold.csv --decimal , {flag}") == 0.5


def test_one_column_is_its_own_truth_in_any_letter_case():
    write("gold.csv", "y", *"1010")
    write("model.csv", "Y", *"1101")
    assert "--truth-file" in refusal(f"evaluate gold.csv model.csv {ACCURACY} --true y --pred Y")
    assert "--truth-file" in run(f"evaluate gold.csv {ACCURACY} --true y --pred Y").stderr
    assert "is perfect" in run(f"evaluate gold.csv --truth-file gold.csv {ACCURACY}").stderr
    for name in ("gold.csv", "model.csv"):
        write(name, "y,Y", "1,1", "1,0")
    assert flat(f"evaluate gold.csv model.csv {ACCURACY} --true y --pred Y") == {"accuracy": 0.5}


def test_groups_and_weights_come_from_the_truths_file_whatever_their_name():
    write("gold.csv", "y,g,g", "1,a,b", "0,a,b", "1,a,c", "0,a,c")
    write("model.csv", "y", *"1101")
    job = f"evaluate model.csv --truth-file gold.csv {ACCURACY} --true y"
    assert flat(job, "--by", "y") == {"0/accuracy": 0, "1/accuracy": 0.5}
    assert flat(job, "--weight", "y") == {"accuracy": 0.5}
    assert flat(job, "--by", "g.1") == {"b/accuracy": 0.5, "c/accuracy": 0}


def test_ids_in_another_order_are_warned_of_in_any_letter_case():
    write("gold.csv", "id,y", "a,1", "b,0")
    write("model.csv", "ID,p", "b,0", "a,1")
    job = f"evaluate model.csv --truth-file gold.csv {ACCURACY} --true y --pred p"
    assert "--on" in run(job).stderr


def test_two_models_scores_point_to_compare():
    write("rows.csv", "q,y,old,new", "1,0,-2,-1", "1,1,3,1", "2,0,-3,-1", "2,1,2,1")
    job = "evaluate rows.csv --true y --score old --score new --task"
    for task in ("retrieval --per q", "binary", "binary --raw-scores"):
        assert "skigen-stream compare" in refusal(f"{job} {task}")
    assert "skigen-stream compare" in run(f"{job} binary --from-logits").stderr
    with pytest.raises(ss.InputError, match="Comparison"):
        ss.evaluate(ss.Ndcg(), "rows.csv", y_true="y", y_score=["old", "new"], per="q")


def test_a_gate_on_a_comparison_says_which_part_it_means():
    write("rows.csv", "y,old,new", "0,2,3", "0,2,3", "0,2,3")
    job = f"compare rows.csv {MAE} --true y --pred old --pred new --fail-over"
    for name in ("new/mean_absolute_error", "old/mean_absolute_error/candidate"):
        assert "MODEL/METRIC/PART" in refusal(f"{job} {name}=2")
    run(f"{job} new/mean_absolute_error/candidate=2", status=1)
    run(f"{job} new/mean_absolute_error/difference=2")


def test_the_numbers_of_columns_are_not_classes():
    write("rows.csv", "1,0.1,0.8,0.1", "2,0.1,0.1,0.8")
    np.save("rows.npy", np.loadtxt("rows.csv", delimiter=","))
    job = "--task multiclass --metric accuracy --true 0 --score 1 --score 2 --score 3"
    for source in ("rows.csv --no-header", "rows.npy"):
        assert flat(f"evaluate {source} {job}") == {"accuracy": 1}


def test_a_lone_column_of_words_says_what_it_took_for_the_header():
    write("gold.txt", "paris", "london", "rome")
    write("model.txt", "berlin", "london", "rome")
    job = "evaluate model.txt --truth-file gold.txt --task multiclass --metric accuracy"
    assert "starts with 'paris', which is read as the header" in run(job).stderr
    assert (
        run(job, "--header").stderr == run(job, "--true", "paris", "--pred", "berlin").stderr == ""
    )


def test_a_truth_with_a_header_beside_scores_without():
    write("gold.csv", "y", *"0011")
    write("model.txt", *"2659")
    job = "evaluate model.txt --truth-file gold.csv --task binary --raw-scores --metric roc_auc"
    assert "pass --no-header, and name" in refusal(job)
    assert flat(job, "--no-header", "--true", "y") == {"roc_auc": 0.75}
