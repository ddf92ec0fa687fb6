import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.command import flat, run
from support.compare import assert_same
from support.published import FOLDER, SOURCES, assert_published, name_of, needs_data

import skigen_stream as ss
from skigen_stream.errors import Remedy

messages = pytest.importorskip("skigen_stream.cli.messages")

SAMPLE = Path(__file__).parents[2] / "examples" / "predictions.csv"
BINARY = "--task binary --true malignant --score score"


@pytest.fixture(autouse=True)
def in_a_folder_with_the_sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_bytes(SAMPLE.read_bytes())


def test_json_is_compute_flat_and_the_cut_is_announced():
    wanted = ss.evaluate(
        ss.binary_metrics(threshold=0.5), SAMPLE, y_true="malignant", y_score="score"
    )
    result = run(f"evaluate rows.csv {BINARY} --format json")
    assert json.loads(result.stdout) == wanted.compute_flat()
    assert "0.5" in result.stderr


def test_the_table_shows_rows_dropped_and_error_bounds():
    with open("rows.csv", "a") as file:
        file.write(",0.5,small\n")
    result = run(
        f"evaluate rows.csv {BINARY} --nan-policy omit --ci --metric recall",
        "--metric",
        "roc_auc:max_bins=20",
    )
    assert "570 rows read, 1 dropped" in result.stdout
    assert result.stdout.splitlines()[0].split("  ")[-1] == "error bound"
    assert "±" in result.stdout
    assert "max_bins" in result.stderr


def test_shards_then_merge_equal_the_whole():
    head, *rows = SAMPLE.read_text().splitlines(keepends=True)
    for name, shard in (("a", rows[:200]), ("b", rows[200:]), ("c", [])):
        Path(f"{name}.csv").write_text("".join([head, *shard]))
        run(f"evaluate {name}.csv {BINARY} --by size --save {name}.state")
    run("merge a.state b.state c.state --output all.state")
    assert_same(flat("show all.state"), flat(f"evaluate rows.csv {BINARY} --by size"))
    assert "569 rows" in run("show all.state --report all.html").stdout
    assert Path("all.html").read_text().count("<img") > 5


@pytest.mark.parametrize(
    ("gates", "status"),
    [
        ("--fail-under roc_auc=0.9 --fail-over log_loss=0.5", 0),
        ("--fail-under roc_auc=0.99", 1),
        ("--fail-over log_loss=0.1 --ci", 1),
        ("--by size --fail-under recall=0.8", 0),
        ("--by size --fail-under small/recall=0.8", 1),
        ("--by malignant --fail-under 0/roc_auc=0", 1),
        ("--fail-under auc=0.9", 2),
        ("--fail-under roc_auc", 2),
    ],
)
def test_gates(gates, status):
    assert bool(run(f"evaluate rows.csv {BINARY} {gates}", status=status).stdout) == (status < 2)


def test_undefined_values_are_null():
    assert flat(f"evaluate rows.csv {BINARY} --by malignant")["0/roc_auc"] is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"evaluate gone.csv {BINARY}", "no such file"),
        (f"evaluate rows.csv {BINARY} --by city", "'malignant', 'score', 'size'"),
        ("evaluate rows.csv --task binary --true malignant", "--pred"),
        ("evaluate rows.csv --task binary --true malignant --pred score", "--score"),
        ("evaluate rows.csv --task binary --true size --score score", "--pos-label"),
        (
            "evaluate rows.csv --task regression --true score --pred size",
            "row 1 (line 2), column 'size'",
        ),
        ("evaluate rows.csv --task regression --true score --score score", "does not apply"),
        (
            "evaluate rows.csv --task regression --true score --pred score "
            "--metric adjusted_r2_score",
            "n_features=VALUE",
        ),
        (f"evaluate rows.csv {BINARY} --metric auc", "roc_auc"),
        (f"evaluate rows.csv {BINARY} --metric roc_auc:max_bins=x", "max_bins"),
        (f"evaluate rows.csv {BINARY} --pred malignant --metric recall:threshold=.9", "--pred"),
        (f"evaluate rows.csv {BINARY} --labels 1,2", "--labels"),
        ("evaluate rows.csv --task multiclass --true malignant --score score", "--task binary"),
        (f"evaluate rows.csv {BINARY} --encoding klingon", "cp1252"),
        (f"evaluate rows.csv {BINARY} --save rows.csv", "already an input"),
        (f"evaluate rows.csv {BINARY} --report gone/report.html", "cannot be written"),
        ("show rows.csv", "rows.csv: This is not a whole"),
        ("merge gone.state --output all.state", "gone.state"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(line, message):
    result = run(line, status=2)
    assert message in result.stderr
    assert (result.stdout, list(Path().iterdir())) == ("", [Path("rows.csv")])


def test_labels_stay_text_everywhere():
    label = "=<script>[bold]$x^$\x1b[2J"
    Path("odd.csv").write_text(f"y,p\n{label},{label}\nb,b\n")
    line = "evaluate odd.csv --task multiclass --true y --pred p --by y"
    printed = run(f"{line} --report odd.html").stdout
    assert "=<script>[bold]$x^$\\x1b[2J" in printed
    assert "\x1b" not in printed
    page = Path("odd.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "http" not in page.replace("http-equiv", "").split("base64,")[0]
    assert list(csv.reader(io.StringIO(run(f"{line} --format csv").stdout)))[1][0].startswith("'=")


def test_show_takes_any_saved_accumulator():
    window = ss.Windowed(
        ss.MetricSet([ss.ClassificationReport(threshold=0.5), ss.BestThreshold()]), 2
    )
    window.update([0, 1], [0.1, 0.9]).save("window.state")
    assert "best_threshold/threshold" in run("show window.state --report window.html").stdout
    ss.RocCurve().save("empty.state")
    assert "0 rows" in run("show empty.state --report empty.html").stdout


def test_without_the_extra_it_says_what_to_install():
    code = "import sys; sys.modules['typer'] = None; from skigen_stream.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, "skigen-stream[cli]" in done.stderr, "Traceback" in done.stderr) == (
        2,
        True,
        False,
    )


@needs_data
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source["file"])
def test_published_values(source):
    for entry in source["published"]:
        arguments, name = entry.get("args", {}), name_of(entry)
        if ".." in arguments.get("rows", ""):
            continue
        truth, pred, score = source["truth"], source["prediction"], source["score"] or []
        if "label" in arguments:
            truth, pred = f"true_{arguments['label']}", f"pred_{arguments['label']}"
        task = "binary" if source["positive_label"] else "multiclass" if score else "regression"
        settings = {key: arguments[key] for key in ("average", "multi_class") if key in arguments}
        settings |= {"n_features": source["n_features"]} if "adjusted" in name else {}
        flags = {
            "--pred": pred,
            "--pos-label": source["positive_label"],
            "--threshold": arguments.get("threshold"),
            "--weight": arguments.get("weighted") and "weight",
            "--by": arguments.get("rows") and "Resample",
            "--metric": f"{name}:" + ",".join(f"{key}={value}" for key, value in settings.items()),
        }
        more = [part for flag, value in flags.items() if value for part in (flag, value)]
        more += [
            part
            for column in ([score] if isinstance(score, str) else score)
            for part in ("--score", column)
        ]
        got = flat(
            f"evaluate --task {task} --true {truth} --save state", FOLDER / source["file"], *more
        )
        key = arguments["rows"].split()[-1] + "/" + name if "rows" in arguments else name
        assert_published(
            ss.load("state").compute()[name] if name == "confusion_matrix" else got[key], entry
        )


@pytest.mark.parametrize("chosen", ["", "--metric recall"])
def test_saved_state_does_not_depend_on_the_report(chosen):
    run(f"evaluate rows.csv {BINARY} {chosen} --save a.state")
    run(f"evaluate rows.csv {BINARY} {chosen} --save b.state --report b.html")
    assert ss.load("a.state").merge(ss.load("b.state")).n_samples == 2 * 569


def test_a_shard_without_rows_merges_with_text_labels():
    for name, rows in (("empty", ""), ("full", "cat,0.8,0.2\ndog,0.6,0.4\n")):
        Path(f"{name}.csv").write_text("y,cat,dog\n" + rows)
        run(f"evaluate {name}.csv --task multiclass --true y --score cat --score dog --save {name}")
    run("merge empty full empty --output all")
    assert flat("show all")["accuracy"] == 0.5


def test_a_gate_on_an_absent_group_does_not_lose_the_reading():
    run(f"evaluate rows.csv {BINARY} --by size --save s --fail-under tiny/recall=0", status=2)
    assert ss.load("s").n_samples == 569


def test_settings_as_people_type_them():
    got = flat(f"evaluate rows.csv {BINARY} --metric recall:average_over=[0,1],average=macro")
    assert got["recall"] == pytest.approx((339 / 357 + 185 / 212) / 2)
    short, long = (
        flat(f"evaluate rows.csv {BINARY} --metric recall:threshold={t}") for t in (".9", "0.9")
    )
    assert short == long


def test_quoting_is_offered_as_a_flag():
    Path("spark.csv").write_text('y,note,p\n0,"a \\"b\\", c",1\n')
    line = "evaluate spark.csv --task regression --true y --pred p --metric max_error"
    assert "--quoting backslash" in run(line, status=2).stderr
    assert flat(f"{line} --quoting backslash") == {"max_error": 1}


def test_output_without_a_single_value_says_where_the_result_is():
    line = f"evaluate rows.csv {BINARY} --metric roc_curve --format json"
    assert "--report" in run(line).stderr


def test_every_remedy_has_words_for_the_command():
    assert messages.IN_FLAGS.keys() == set(Remedy)


def test_a_column_named_as_a_keyword_keeps_its_name():
    Path("odd.csv").write_text("pos_label,p\n1,1\n,0\n")
    error = run("evaluate odd.csv --task binary --true pos_label --pred p", status=2).stderr
    assert "pos_label" in error
    assert "--pos-label" not in error
    assert "--nan-policy omit" in error


@pytest.fixture
def models():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 400)
    old, new = (
        np.clip(0.5 + (truth - 0.5) * gap + rng.normal(size=400) / 5, 0.01, 0.99)
        for gap in (0.2, 0.5)
    )
    rows = zip(truth, old, new, np.arange(400) // 2, np.arange(400) // 200, strict=True)
    Path("models.csv").write_text(
        "y,old,new,user,site\n" + "\n".join(",".join(map(str, row)) for row in rows)
    )
    comparison = ss.Comparison(ss.RocAuc(), ["old", "new"])
    return comparison.update(truth, {"old": old, "new": new}, units=np.arange(400) // 2)


MODELS = "models.csv --task binary --true y --units user"


def test_compare_gives_the_librarys_values_from_a_file_or_from_states(models):
    wanted = models.compute_flat()
    assert_same(flat(f"compare {MODELS} --score old --score new --metric roc_auc"), wanted)
    for name in ("old", "new"):
        run(f"evaluate {MODELS} --score {name} --save {name}.state")
        run(f"evaluate {MODELS} --score {name} --by site --save {name}.groups")
    assert_same({key: flat("compare old.state new.state")[key] for key in wanted}, wanted)
    assert_same(
        flat("compare old.groups new.groups"),
        flat(f"compare {MODELS} --score old --score new --by site"),
    )
    assert "better" in run("compare old.state new.state --save both.state").stdout
    assert "better" in run("show both.state").stdout


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss"])
def test_only_a_clearly_worse_model_fails_the_gate(models, metric):
    run(f"compare {MODELS} --score old --score new --fail-if-worse {metric}")
    missed = run(f"compare {MODELS} --score new --score old --fail-if-worse {metric}", status=1)
    assert f"old is worse in {metric}" in missed.stderr
    run(f"compare {MODELS} --score new --score old --fail-if-worse {metric}s", status=2)


@pytest.mark.parametrize(
    "flags", ["binary --score old --score new", "regression --pred old --pred new"]
)
def test_evaluate_points_several_models_to_compare(models, flags):
    assert (
        "skigen-stream compare"
        in run(f"evaluate models.csv --true y --task {flags}", status=2).stderr
    )


def test_the_report_leads_with_the_verdict(models):
    run(f"compare {MODELS} --score old --score new --by site --report page.html")
    page = Path("page.html").read_text()
    assert (
        page.index("new is clearly better than old in accuracy")
        < page.index("<img")
        < page.index("<table")
    )


def test_retrieval_from_long_rows():
    Path("run.csv").write_text("q,rel,s\na,0,-2\nb,1,5\na,1,-1\nb,0,7\n")
    job = "evaluate run.csv --task retrieval --true rel --score s"
    assert flat(job, "--per", "q")["mean_reciprocal_rank_at_10"] == 0.75
    chosen = flat(job, "--per", "q", "--metric", "recall_at_1", "--metric", "precision_at_k:k=4")
    assert chosen == {"recall_at_1": 0.5, "precision_at_4": 0.25}
    assert "--per" in run(job, status=2).stderr


def test_means_over_series_scales_and_bands():
    Path("f.csv").write_text("id,y,p,hi,s\na,0,3,4,1\na,0,-3,0,1\nb,0,-1,9,2\n")
    job = "evaluate f.csv --task regression --true y --pred p --metric"
    assert flat(job, "root_mean_squared_error", "--per", "id") == {"root_mean_squared_error": 2}
    assert list(flat(job, "mean_absolute_scaled_error", "--scale", "s").values()) == [6.5 / 3]
    assert flat(job, "interval_coverage", "--pred", "hi") == {"interval_coverage": 2 / 3}
    assert flat("evaluate f.csv --task regression --true s --metric mean") == {"mean": 4 / 3}
