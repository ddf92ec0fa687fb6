"""The command `drift`, and `evaluate` on values that have no truth."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.command import flat, run
from support.drift import drift_of_counts, exact_drift

import skigen_stream as ss

BOTH = "--value score --category device"


def week(seed, shift):
    rng = np.random.default_rng(seed)
    shop = rng.choice(["a", "b"], 600)
    score = rng.standard_cauchy(600).round(4) + shift * (shop == "b")
    devices = ["ios", "NA", "web", None, "tv"][: 5 if shift else 4]
    return pd.DataFrame(
        {
            "shop": shop,
            "score": np.where(rng.random(600) < 0.1, np.nan, score),
            "device": rng.choice(devices, 600),
            "items": rng.poisson(2, 600),
            "paid": rng.random(600) < 0.5,
        }
    )


OLD, NEW = week(0, 0), week(1, 4)


@pytest.fixture(autouse=True)
def weeks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in (("old", OLD), ("new", NEW)):
        frame.to_csv(f"{name}.csv", index=False)
        frame.to_parquet(f"{name}.parquet")
        frame.to_json(f"{name}.jsonl", orient="records", lines=True)


def wanted(numbers=(), categories=(), shop=None):
    old, new = (side if shop is None else side[side.shop == shop] for side in (OLD, NEW))
    by_column = {name: exact_drift(old[name].to_numpy(), new[name].to_numpy()) for name in numbers}
    by_column |= {name: (None, None, *drift_of_counts(old[name], new[name])) for name in categories}
    return {
        f"{shop}/{name}/{figure}" if shop else f"{name}/{figure}": value
        for name, values in by_column.items()
        for figure, value in zip(ss.Drift._fields, values, strict=True)
    }


def wanted_by_shop(*columns):
    return wanted(*columns) | wanted(*columns, shop="a") | wanted(*columns, shop="b")


@pytest.mark.parametrize("files", ["old.csv new.csv", "old.parquet new.jsonl", "- new.parquet"])
def test_it_equals_scipy_from_any_files(files):
    line = f"drift {files} {BOTH} --category items --category paid --by shop"
    got = flat(line, given=Path("old.csv").read_text())
    assert got == pytest.approx(wanted_by_shop(["score"], ["device", "items", "paid"]))


@pytest.mark.parametrize(
    "files", ["old.parquet new.parquet", "old.csv new.parquet", "old.csv new.jsonl"]
)
def test_a_columns_type_says_whether_it_has_categories(files):
    got = flat(f"drift {files} --value items --value device --value paid")
    assert got == pytest.approx(wanted(["items"], ["device", "paid"]))


def test_weights_repeat_their_rows():
    old, new = (side.score.repeat(side["items"]).to_numpy() for side in (OLD, NEW))
    got = flat("drift old.csv new.csv --value score --weight items")
    assert list(got.values()) == pytest.approx(exact_drift(old, new))


def test_each_run_saves_the_next_ones_old_side():
    run(f"drift old.csv {BOTH} --by shop --save first")
    by_shop = wanted_by_shop(["score"], ["device"])
    assert flat("drift first new.csv --by shop --save second") == pytest.approx(by_shop)
    assert flat("drift first second") == pytest.approx(by_shop)
    assert flat("drift old.csv second --value Device") == pytest.approx(
        {key.capitalize(): value for key, value in wanted([], ["device"]).items()}
    )
    assert ss.drift(ss.load("first"), ss.load("second"))["b"]["score"].psi == pytest.approx(
        by_shop["b/score/psi"]
    )


@pytest.mark.parametrize("groups", ["--by shop", "--slice paid --slice shop"])
def test_states_from_evaluate_know_their_column_and_a_glob_of_them_is_merged(groups):
    for day in range(2):
        OLD[day::2].to_csv("day.csv", index=False)
        run(f"evaluate day.csv --value score --metric histogram {groups} --save day{day}.npz")
    assert flat("drift 'day*.npz' new.csv --by shop") == pytest.approx(wanted_by_shop(["score"]))
    assert "has no column 'items'" in run("drift day0.npz new.csv --value items", status=2).stderr


def test_states_from_python_in_any_nesting():
    heads = ss.MultiTask({"score": ss.Histogram(), "device": ss.MetricSet([ss.ValueCounts()])})
    window = ss.Windowed(ss.Grouped(heads), 2)
    for step, rows in enumerate((NEW, OLD[:100], OLD[100:])):
        window.update(rows[["score", "device"]], groups={"shop": rows.shop}, step=step)
    window.save("window")
    apart = {"score": ss.Grouped(ss.Histogram()), "device": ss.Grouped(ss.ValueCounts())}
    ss.MultiTask(apart).update(NEW[["score", "device"]], groups=NEW.shop).save("apart")
    assert flat("drift window apart") == pytest.approx(wanted_by_shop(["score"], ["device"]))

    ss.Histogram().update(OLD.score).save("bare")
    assert flat("drift bare new.csv --value score") == pytest.approx(wanted(["score"]))
    assert flat("drift bare bare")["value/ks"] == 0


@pytest.mark.parametrize(
    ("gate", "missed"),
    [
        ("score/psi=0.2", ["score/psi"]),
        ("score/psi=9", []),
        ("a/score/psi=0.2", []),
        ("*/score/ks=0.2", ["b/score/ks"]),
        ("psi=0.2", ["score/psi", "device/psi"]),
        ("ks=0.2", ["score/ks"]),
        ("*/psi=0.2", ["b/score/psi", "a/device/psi", "b/device/psi"]),
    ],
)
def test_gates(gate, missed):
    line = f"drift old.csv new.csv {BOTH} --value items --by shop --fail-over '{gate}'"
    assert re.findall(r"missed: (\S+)", run(line, status=int(bool(missed))).stderr) == missed


def test_a_side_without_rows_is_undefined_and_misses_its_gate():
    NEW[:0].to_csv("none.csv", index=False)
    result = run(f"drift old.csv none.csv {BOTH} --fail-over psi=9 --report page.html", status=1)
    assert "current side has no rows" in result.stderr
    assert "Drift is undefined" in Path("page.html").read_text()


def test_tables_start_with_the_column_that_moved_most():
    line = f"drift old.csv new.csv --value items {BOTH} --by shop --format"
    table = pd.read_csv(io.StringIO(run(f"{line} csv").stdout))
    assert list(table.shop[:4] + " " + table.column[:4]) == [
        *("(all) score", "(all) device", "(all) items", "b score")
    ]
    assert table.new_missing[0] == pytest.approx(NEW.score.isna().mean())
    assert table.old_rows[3] == (OLD.shop == "b").sum()
    for layout in ("table", "markdown"):
        assert run(f"{line} {layout}").stdout.splitlines()[2].strip("| ").startswith("score")


def test_a_constant_that_falls_leads_although_psi_cannot_see_it():
    for name, frame, level in (("old", OLD, 3), ("new", NEW, 2)):
        frame.assign(**{"<b>": level}).to_csv(f"{name}.csv", index=False)
    result = run(f"drift old.csv new.csv {BOTH} --value '<b>' --by shop --report page.html")
    assert "psi is low, but ks shows that many values have moved, in <b>" in result.stderr
    page = Path("page.html").read_text()
    assert re.findall(r">(\S+) has moved", page)[:3] == ["&lt;b&gt;", "score", "device"]
    assert re.findall('<img alt="([^:]+)', page)[:3] == ["&lt;b&gt;", "score", "device"]
    assert "1 value is new" in page
    assert "<b>" not in page


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("old.csv new.csv", "Name the columns"),
        ("old.csv --value score", "NEW is missing"),
        ("stray.csv stray.csv --value x", "not a number .*name it with --category"),
        ("words.csv codes.csv --value x", "text on one side and numbers on the other"),
        ("old.csv new.csv --category score", "fractional values .*with --value"),
        ("old.csv new.csv --category items --max-values 3", "column of ids.*raise --max-values"),
        ("old.csv new.csv --value items --category items", "named twice"),
        ("old.csv new.csv --category device --fail-over ks=1", "no value 'ks'"),
        ("old.csv new.csv --value score --fail-over scor/psi=1", "There are score/ks"),
        ("old.csv new.csv --value score --fail-over '*/psi=1'", "needs groups"),
        ("old.csv new.csv --value score --save new.csv", "already an input"),
        ("numbers counts --value items", "numbers in numbers, and categories in counts"),
        ("numbers new.csv --category items", "has 'items' as numbers"),
        ("numbers new.csv --value items --value score", "one, without a name"),
        ("numbers new.csv --value items --by shop", "has no groups"),
        ("grouped new.csv --by paid", r"grouped by \['shop'\], and not by \['paid'\]"),
        ("old.csv numbers --value items --save other", "saved state already"),
        ("mean new.csv --value items", "holds no distribution"),
        ("cut new.csv --value items", "cut: This is not a whole"),
    ],
)
def test_mistakes_are_refused(line, words):
    for name, kind in (("numbers", ss.Histogram), ("counts", ss.ValueCounts), ("mean", ss.Mean)):
        kind().update([1, 2]).save(name)
    ss.Grouped(ss.Histogram(name="score"), column="shop").update([1], groups=["a"]).save("grouped")
    for name, cells in {"stray": "1\nmany\n", "words": "few\nmany\n", "codes": "1\n2\n"}.items():
        Path(f"{name}.csv").write_text(f"x\n{cells}")
    Path("cut").write_bytes(Path("numbers").read_bytes()[:600])
    assert re.search(words, run(f"drift {line}", status=2).stderr)


def test_evaluate_sums_up_a_column():
    metrics = "--metric min --metric max --metric sum --metric quantile_0.9"
    got = flat(f"evaluate old.csv --value score {metrics} --nan-policy omit")
    score = OLD.score.dropna()
    top = np.quantile(score, 0.9, method="averaged_inverted_cdf")
    assert list(got.values()) == pytest.approx([score.min(), score.max(), score.sum(), top])
    assert list(got) == metrics.split()[1::2]
    counts = OLD.device.value_counts().add_prefix("value_counts/").to_dict()
    assert flat("evaluate old.csv --value device --metric value_counts") == counts
    shown = run("evaluate old.csv --value score --metric histogram").stdout
    assert re.search(rf"histogram +600 +{600 - len(score)} +{score.nunique()} ", shown)


def test_empty_lines_in_a_file_of_one_column_are_not_dropped_in_silence():
    OLD[["score"]].to_csv("one.csv", index=False)
    assert "empty lines, such as line" in run("drift one.csv new.csv --value score").stderr


@pytest.mark.parametrize("source", ["old.csv", "old.jsonl", "old.parquet"])
def test_evaluate_in_python_reads_each_heads_column_in_its_own_way(source):
    both = ss.MetricSet([ss.ValueCounts(), ss.Max()])
    heads = {"score": ss.Histogram(), "device": ss.ValueCounts(), "paid": ss.ValueCounts()}
    metric = ss.MultiTask(heads | {"items": both})
    filled = ss.evaluate(metric, source, y_true={name: name for name in metric})
    assert filled["score"].n_missing == OLD.score.isna().sum()
    for name in ("device", "paid"):
        assert filled[name].compute() == OLD[name].value_counts().to_dict()
    assert filled["items"]["value_counts"].compute() == OLD["items"].value_counts().to_dict()


def test_long_codes_beside_missing_values_keep_every_digit():
    codes = [10**17 + 1, None, 10**17 + 2]
    frame = pd.DataFrame({"code": pd.array(codes, "Int64"), "other": 0})
    frame.to_csv("codes.csv", index=False)
    frame.to_parquet("codes.parquet")
    for source in ("codes.csv", "codes.parquet"):
        counts = ss.evaluate(ss.ValueCounts(), source, y_true="code")
        assert (counts.compute(), counts.n_missing) == (dict.fromkeys(codes[::2], 1), 1)


@pytest.mark.parametrize("sides", ["old.parquet new.csv", "state new.csv", "old.csv new.parquet"])
def test_a_csv_files_codes_are_text_where_the_other_side_has_text(sides):
    for name, frame in (("old", OLD), ("new", NEW)):
        frame = frame.assign(zip=frame["items"].map("{:05}".format))
        frame.to_parquet(f"{name}.parquet")
        frame.to_csv(f"{name}.csv", index=False)
    columns = "--value zip --value paid --category items"
    run(f"drift old.parquet {columns} --save state")
    expected = wanted([], ["paid", "items"])
    expected |= {key.replace("items", "zip"): value for key, value in expected.items()}
    assert flat(f"drift {sides} {columns}") == pytest.approx(expected)


def test_a_state_of_numbers_beside_codes_of_text_is_refused():
    run("drift old.csv --category items --save state")
    NEW.astype({"items": str}).to_parquet("new.parquet")
    assert "pass --text-labels" in run("drift state new.parquet", status=2).stderr


def test_max_bins_bounds_what_is_saved():
    run("drift old.csv --value score --max-bins 64 --save state")
    assert len(ss.load("state")["score"].compute().low) <= 64


@pytest.mark.parametrize("files", ["old.csv more.csv", "more.csv old.csv"])
def test_a_group_that_one_side_lacks_is_listed_as_undefined(files):
    pd.concat([NEW, NEW.assign(shop="c")]).to_csv("more.csv", index=False)
    assert flat(f"drift {files} --value score --by shop")["c/score/psi"] is None
