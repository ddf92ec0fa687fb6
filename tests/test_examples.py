import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"

# What each needs, and something that it prints. Ray's runs beside the cluster in its own tests.
RUNS = {
    "worker_processes": ("sklearn", "accuracy           0.90"),
    "fraud_by_country": ("numpy", "BR    roc_auc 0."),
    "daily_monitoring": ("duckdb", "The error has clearly risen"),
    "on_dask": ("dask.dataframe", "{'large': 0.964"),
    "on_spark": ("pyspark", "{'large': 0.964"),
    "in_torch": ("torch", "1001 {'accuracy'"),
    "in_lightning": ("lightning", "best val/roc_auc 0.8"),
    "compare_models": ("sklearn", "accuracy: 0.9"),
    "compare_translations": ("sacrebleu", "chrf: +0."),
    "gate_a_json_log": ("typer", "--fail-under exact_match=0.6 exits with 0"),
    "search_quality": ("numpy", "ndcg_at_10"),
    "object_detection": ("numpy", "mAP by night: 0."),
    "segmentation": ("numpy", "Dice of each image"),
    "language_model": ("numpy", "pass_at_5"),
    "in_jax": ("jax", "epoch 2: accuracy 0.9"),
    "in_keras": ("keras", "roc_auc 0.8"),
    "in_scikit_learn": ("sklearn", "log loss 0."),
    "in_xgboost": ("xgboost", "average precision 0.9"),
    "in_lightgbm": ("lightgbm", "average precision 0.9"),
    "in_transformers": ("transformers", "eval_perplexity"),
}


def run(name, *arguments):
    (script,) = EXAMPLES.rglob(f"{name}.py")
    return subprocess.check_output([sys.executable, script, *arguments], text=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", RUNS)
def test_example(name):
    pytest.importorskip(RUNS[name][0])
    assert RUNS[name][1] in run(name)


def test_every_example_is_run():
    assert {script.stem for script in EXAMPLES.glob("*/*.py")} == {*RUNS, "on_ray"}


def test_the_samples_are_what_their_script_makes(tmp_path):
    pd = pytest.importorskip("pandas")
    run("make_samples", tmp_path)
    for name in ("predictions.csv", "payments.csv"):
        made, kept = pd.read_csv(tmp_path / name), pd.read_csv(EXAMPLES / name)
        pd.testing.assert_frame_equal(made, kept, atol=1e-3)
