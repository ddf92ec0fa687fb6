"""--task detection, on COCO's two files."""

import json

import numpy as np
import pytest
from support.command import flat, run
from support.scenes import as_coco, by_pycocotools, scenes

TASK = "--task detection --truth-file truth.json"
KEY = "detection_average_precision/map"


@pytest.fixture
def wanted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sides = scenes(np.random.default_rng(0), 60).values()
    truth, results = as_coco(*sides)
    for image in truth["images"]:
        image["light"] = ["day", "night"][image["id"] % 2]
    files = {"truth": truth, "new": results, "old": results[::20]}
    files["stray"] = [results[0] | {"image_id": 999}]
    files["shifted"] = [result | {"category_id": result["category_id"] + 1} for result in results]
    for name, contents in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(contents))
    day = by_pycocotools(*(side[::2] for side in sides))["map"]
    return by_pycocotools(*sides, by_class=True) | {"day": day}


def test_it_gives_pycocotools_values_by_group_and_gates_them(wanted):
    assert flat(f"evaluate new.json {TASK}")[KEY] == pytest.approx(wanted["map"], abs=1e-12)
    by_light = flat(f"evaluate new.json {TASK} --by light --ci")
    assert by_light[f"day/{KEY}/estimate"] == pytest.approx(wanted["day"], abs=1e-12)
    run(f"evaluate new.json {TASK} --fail-under {KEY}=0.99 --save state", status=1)
    assert flat("show state")[KEY] == pytest.approx(wanted["map"], abs=1e-12)


def test_it_compares_a_file_for_each_model(wanted):
    run(f"compare old.json new.json {TASK} --fail-if-worse {KEY}")
    run(f"compare new.json old.json {TASK} --fail-if-worse {KEY} --report page.html", status=1)


def test_the_report_has_the_curves_and_the_classes_from_the_worst_up(wanted, tmp_path):
    run(f"evaluate new.json {TASK} --report page.html")
    above, _, listed = (tmp_path / "page.html").read_text().partition("from the worst up")
    assert "<h2>Curves" in above
    worst_first = sorted(range(3), key=wanted["map_per_class"].get)
    assert sorted(range(3), key=lambda label: listed.index(f"class {label}")) == worst_first


def test_the_wrong_files_and_options_are_named(wanted):
    assert "left out: 4" in run(f"evaluate shifted.json {TASK}").stderr
    for line, message in [
        ("new.json --task detection", "one --truth-file"),
        ("truth.json --task detection --truth-file new.json", "COCO's annotations"),
        (f"truth.json {TASK}", "lacks 'score'"),
        (f"stray.json {TASK}", "image 999"),
        (f"new.json {TASK} --by hour", "no 'hour'"),
        (f"new.json {TASK} --threshold 0.5", "--threshold does not apply"),
    ]:
        assert message in run(f"evaluate {line}", status=2).stderr


def test_results_that_are_named_twice_are_warned_of(wanted):
    assert "named twice" in run(f"evaluate old.json old.json {TASK}").stderr


def test_a_metrics_name_is_no_markup_in_the_report(wanted, tmp_path):
    run(f"evaluate new.json {TASK} --metric detection_average_precision:name=<b> --report page")
    assert "from the worst up: &lt;b&gt;" in (tmp_path / "page").read_text()
