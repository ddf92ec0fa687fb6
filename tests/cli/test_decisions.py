import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.command import flat, run
from support.compare import assert_same

import skigen_stream as ss

pd = pytest.importorskip("pandas")
stats = pytest.importorskip("scipy.stats")

N_ROWS = 1200
AUC = "--task binary --true y --metric roc_auc"
MODELS = f"compare rows.csv {AUC} --score old --score new"


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    """The new model is worse in BR, and better elsewhere. XX has only one class."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    country = rng.choice(["BR", "DE", "FR", "XX"], N_ROWS, p=[0.2, 0.38, 0.38, 0.04])
    truth = rng.integers(0, 2, N_ROWS) * (country != "XX")
    noise = rng.normal(size=N_ROWS)
    gap = np.where(country == "BR", 0.3, 1.2)
    table = pd.DataFrame(
        {
            "id": np.arange(N_ROWS),
            "y": truth,
            "old": (1 / (1 + np.exp(-truth - noise))).round(3),
            "new": (1 / (1 + np.exp(-truth * gap - noise))).round(3),
            "country": country,
            "device": rng.choice(["app", "web"], N_ROWS),
            "before": rng.random(N_ROWS) < 0.8,
            "after": rng.random(N_ROWS) < 0.5,
        }
    )
    table.to_csv("rows.csv", index=False)
    return table


def test_values_need_no_task(rows):
    assert flat("evaluate rows.csv --value old") == {"mean": pytest.approx(rows.old.mean())}
    line = "evaluate rows.csv --value before"
    assert flat(f"{line} --metric pass_rate") == {"pass_rate": pytest.approx(rows.before.mean())}
    either = (rows.before | rows.after).mean()
    assert flat(f"{line} --value after --metric pass_at_2") == {"pass_at_2": pytest.approx(either)}


def test_a_falling_pass_rate_is_never_called_better():
    line = "compare rows.csv --value before --value after"
    unstated = run(f"{line} --fail-if-worse mean")
    assert "lower" in unstated.stdout
    assert "better" not in unstated.stdout
    assert "pass_rate" in unstated.stderr
    assert "higher_is_better" in unstated.stderr
    run("compare rows.csv --value after --value before --fail-if-worse mean", status=1)
    run(f"{line} --metric pass_rate --fail-if-worse pass_rate", status=1)
    run(f"{line} --metric mean:higher_is_better=true --fail-if-worse mean", status=1)
    assert not run(f"{line} --metric mean:higher_is_better=false --fail-if-worse mean").stderr


@pytest.mark.parametrize(
    ("gate", "status", "said"),
    [
        ("--by country --fail-if-worse roc_auc", 0, "in these groups: BR."),
        ("--by country --fail-if-worse BR/roc_auc", 1, "new is worse in BR/roc_auc"),
        ("--by country --fail-if-worse DE/roc_auc", 0, ""),
        ("--by country --fail-if-worse XX/roc_auc", 1, "new is undefined in XX/roc_auc"),
        ("--by country --fail-if-worse US/roc_auc", 2, "BR/roc_auc"),
        ("--by country --fail-if-worse */roc_auc", 1, "new is worse in BR/roc_auc"),
        ("--by y --fail-if-worse */roc_auc", 1, "for every group"),
        ("--fail-if-worse */roc_auc", 2, "--by"),
        ("--slice device --slice country --fail-if-worse country=BR/roc_auc", 1, "worse"),
        ("--by country --fail-under */new/roc_auc/candidate=0.7", 1, "BR/new/roc_auc/candidate"),
        ("--by country --fail-under */new/roc_auc/candidate=0.4", 0, "undefined: XX."),
        ("--by country --fail-over */new/roc_auc/candidate=0.7", 1, "DE/new"),
    ],
)
def test_gates_for_groups(gate, status, said):
    assert said in run(f"{MODELS} {gate}", status=status).stderr


def test_groups_get_a_verdict_in_the_terminal_and_in_markdown():
    lines = run(f"{MODELS} --by country --save s").stdout.splitlines()
    assert next(line for line in lines if line.startswith("BR")).endswith("worse")
    with pytest.warns(ss.UndefinedMetricWarning):
        wanted = ss.load("s").to_markdown()
    assert run("show s --format markdown").stdout == wanted + "\n"


def test_slices_are_each_column_apart_and_count_a_row_once(rows):
    line = f"evaluate {AUC} --score new --metric accuracy --ci"
    wanted = {
        f"{column}={key}": value
        for column in ("device", "country")
        for key, value in flat(f"{line} rows.csv --by {column}").items()
    }
    sliced = f"{line} --slice device --slice country"
    assert_same(flat(f"{sliced} rows.csv"), wanted)
    for name, shard in (("a", rows[:500]), ("b", rows[500:])):
        shard.to_csv(f"{name}.csv", index=False)
        run(f"{sliced} {name}.csv --save {name}")
    run("merge a b --output all")
    merged = flat("show all")
    assert merged.keys() == wanted.keys()
    key = "country=BR/accuracy/estimate"
    assert merged[key] == pytest.approx(wanted[key])
    shown = run("show all").stdout
    assert shown.endswith("1,200 rows\n")
    assert f"{((rows.new >= 0.5) == rows.y).mean():.6f}" in shown
    table = list(csv.reader(io.StringIO(run("show all --format csv").stdout)))
    assert table[1][:2] == ["device=app", str((rows.device == "app").sum())]


def test_sliced_states_are_compared():
    slices = "--slice device --slice country --units id"
    for name in ("old", "new"):
        run(f"evaluate rows.csv {AUC} --score {name} {slices} --save {name}")
    assert_same(flat("compare old new"), flat(f"{MODELS} {slices}"))
    assert "country=BR" in run("compare old new --format markdown").stdout


def test_a_file_for_each_model(rows):
    wanted = flat(f"{MODELS} --by country --units id")
    for name in ("old", "new"):
        Path(name).mkdir()
        table = rows[["id", "y", "country"]].assign(p=rows[name])
        table.to_csv(f"{name}.csv", index=False)
        table.sample(frac=1, random_state=len(name) + ord(name[0])).to_parquet(f"{name}/p.parquet")
        table[["id", "p"]][::-1].to_csv(f"{name}/bare.csv", index=False)
    options = f"{AUC} --score p --by country --units id"
    assert_same(flat(f"compare old.csv new.csv {options}"), wanted)
    assert_same(flat(f"compare old/p.parquet new/p.parquet {options} --on id"), wanted)
    bare = "old/bare.csv new/bare.csv --truth-file rows.csv --on id"
    assert_same(flat(f"compare {bare} {options}"), wanted)
    assert "--on" in run(f"compare old.csv new/p.parquet {options}", status=2).stderr
    change = (rows.new - rows.old).mean()
    got = flat("compare old.csv new/p.parquet --value p --on id")
    assert got["p/mean/difference"] == pytest.approx(change)

    table[1:].to_csv("short.csv", index=False)
    assert "short.csv" in run("compare old.csv short.csv --value p --on id", status=2).stderr
    assert "short.csv has 1,199" in run("compare old.csv short.csv --value p", status=2).stderr


def test_class_scores_in_a_file_for_each_model(rows):
    for name in ("old", "new"):
        table = pd.DataFrame({"y": rows.y, "0": 1 - rows[name], "1": rows[name]})
        table.to_csv(f"{name}.csv", index=False)
    got = flat("compare old.csv new.csv --task multiclass --true y --score 0 --score 1")
    assert got["new/accuracy/candidate"] == pytest.approx(((rows.new > 0.5) == rows.y).mean())


def test_unpaired_is_welchs_test(rows):
    first, second = rows[:80], rows[80:200]
    for name, week in (("a", first), ("b", second)):
        week.to_csv(f"{name}.csv", index=False)
        run(f"evaluate {name}.csv --value old --ci --save {name}")
    wanted = stats.ttest_ind(first.old, second.old, equal_var=False).pvalue
    for sides in ("a b", "a.csv b.csv --value old"):
        assert flat(f"compare {sides} --unpaired")["b/mean/p_value"] == pytest.approx(wanted, 1e-3)
    assert "--unpaired" in run("compare a b", status=2).stderr
    assert "cannot be saved" in run("compare a b --unpaired --save s", status=2).stderr


def test_sequential_is_the_librarys(rows):
    wanted = ss.Comparison(ss.Mean(), ["old", "new"], sequential=500)
    wanted.update({"old": rows.old, "new": rows.new})
    got = flat("compare rows.csv --value old --value new --sequential 500")
    assert_same(got, wanted.compute_flat())
    wanted = ss.ConfidenceInterval(ss.Mean(), sequential=500).update(rows.old)
    assert_same(flat("evaluate rows.csv --value old --sequential 500"), wanted.compute_flat())


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("evaluate rows.csv --value old --value new", "compare"),
        ("evaluate rows.csv --value old --metric roc_auc", "pass_rate"),
        ("evaluate rows.csv --value old --metric pass_rate", "column 'old'"),
        ("evaluate rows.csv --value old --true y", "stands alone"),
        ("evaluate rows.csv --value old --by y --slice device", "Use one"),
        ("compare rows.csv --value old", "two or more"),
        ("compare rows.csv rows.csv --value old", "named twice"),
        ("compare rows.csv --value old --value new --unpaired", "each side"),
        ("compare a b --sequential 5", "evaluate"),
    ],
)
def test_mistakes_are_refused(line, said):
    assert said in run(line, status=2).stderr


def test_the_report_opens_with_the_worse_group_and_needs_no_command():
    run(f"{MODELS} --by country --save s")
    code = (
        "import sys; sys.modules['typer'] = sys.modules['rich'] = None; "
        "import skigen_stream as ss; ss.report(ss.load(sys.argv[1]), sys.argv[2])"
    )
    subprocess.run([sys.executable, "-c", code, "s", "page.html"], check=True, capture_output=True)
    page = Path("page.html").read_text()
    assert page.index("new is clearly worse than old in the group BR") < page.index("<h2>")
    with pytest.raises(ss.InputError, match="accumulator"):
        ss.report({"accuracy": 1.0}, "page.html")


@pytest.mark.parametrize(("value", "shown"), [(1 / 3, "0.333333"), (0.49999999, "0.49999999")])
def test_a_missed_gate_rounds_its_value_unless_that_hides_the_miss(value, shown):
    result = run("evaluate - --value x --fail-under mean=0.5", given=f"x\n{value!r}\n", status=1)
    assert f"mean is {shown}, and" in result.stderr


@pytest.mark.parametrize("gate", ["--fail-if-worse meen", "--fail-under mean=0"])
def test_unpaired_gates_are_checked_before_the_rows_are_read(gate):
    Path("bad.csv").write_text("old\n1\nnone at all\n")
    assert "gate" in run(f"compare rows.csv bad.csv --unpaired --value old {gate}", status=2).stderr


@pytest.mark.parametrize(
    ("options", "gate"),
    [
        ("--by country", "*/mean"),
        ("--by country --by device", "DE/app/mean"),
        ("--slice country --slice device", "device=app/mean"),
        ("--time id --window 900", "mean"),
    ],
)
def test_unpaired_gates_go_with_groups_and_windows(rows, options, gate):
    rows.assign(old=rows.old - 1).to_csv("lower.csv", index=False)
    line = f"compare rows.csv lower.csv --unpaired --value old {options}"
    run(line, "--metric", "mean:higher_is_better=true", "--fail-if-worse", gate, status=1)


def test_an_unpaired_report_does_not_overwrite_a_file_that_a_glob_names():
    Path("other.csv").write_bytes(Path("rows.csv").read_bytes())
    line = "compare 'row*.csv' other.csv --unpaired --value old --report rows.csv"
    assert "already an input" in run(line, status=2).stderr


def test_a_state_that_is_merged_twice_is_warned_of():
    run("evaluate rows.csv --value old --save part")
    assert "./part is named twice" in run("merge part ./part -o all").stderr
    assert not run("merge all part -o all").stderr


def test_a_value_at_its_limit_meets_the_gate():
    Path("half.csv").write_text("x\n0\n1\n")
    run("evaluate half.csv --value x --fail-over mean=0.5 --fail-under mean=0.5")


def test_a_gate_on_any_group_is_missed_if_no_group_defines_it():
    line = f"evaluate rows.csv {AUC} --score old --by y --fail-under '*/roc_auc=0'"
    assert "missed: */roc_auc is nan" in run(line, status=1).stderr


def test_a_gate_on_any_group_allows_for_their_number():
    noise = np.tile([-1.0, 1.0], 20)
    shifts = [-0.4, *[0.0] * 9]  # The first alone has p = 0.017.
    new = np.concatenate([noise + shift for shift in shifts])
    pd.DataFrame({"old": 0.0, "new": new, "g": np.arange(10).repeat(40)}).to_csv("ten.csv")
    line = "compare ten.csv --value old --value new --by g --metric mean:higher_is_better=true"
    run(f"{line} --fail-if-worse 0/mean", status=1)
    run(f"{line} --fail-if-worse '*/mean'")


def test_files_whose_truths_differ_by_more_than_rounding_are_not_the_same_rows():
    for name, truth in (("a", 100.0), ("rounded", 100.001), ("other", 100.1)):
        Path(f"{name}.csv").write_text(f"y,p\n{truth},1\n5,2\n")
    options = "--task regression --true y --pred p --metric mean_absolute_error"
    run(f"compare a.csv rounded.csv {options}")
    assert "The truth differs" in run(f"compare a.csv other.csv {options}", status=2).stderr


def test_names_of_models_metrics_and_columns_are_no_markup_in_a_report(rows):
    rows.rename(columns={"new": "<i>", "device": "<u>"}).to_csv("odd.csv", index=False)
    line = "compare odd.csv --value old --value <i> --by <u> --metric mean:name=<b>"
    run(f"{line} --report page.html")
    page = Path("page.html").read_text()
    for tag in "ibu":
        assert f"<{tag}>" not in page
        assert f"&lt;{tag}&gt;" in page


def test_a_gate_that_only_a_better_model_can_miss_gives_a_warning():
    job = f"{MODELS} --metric log_loss"
    for gate in ("--fail-under new/log_loss/low=-9", "--fail-over new/roc_auc/difference=9"):
        assert "cannot catch a worse model" in run(f"{job} {gate}").stderr
    for gate in ("--fail-over new/log_loss/high=9", "--fail-under new/roc_auc/low=-9"):
        assert "worse model" not in run(f"{job} {gate}").stderr
    assert "worse model" not in run(f"{job} --fail-over new/roc_auc/p_value=1").stderr


def test_an_option_of_one_value_that_is_repeated_gives_a_warning():
    job = f"{MODELS} --metric recall"
    twice = run(f"{job} --threshold 0.5 --threshold=0.7")
    assert "--threshold takes one value, so only the last counts" in twice.stderr
    once = run(f"{job} --threshold 0.7 --ci --ci")
    assert (once.stdout, "takes one value" in once.stderr) == (twice.stdout, False)
