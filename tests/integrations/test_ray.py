import runpy
from pathlib import Path

import pytest
from support import clusters

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def ray(tmp_path_factory):
    ray, home = pytest.importorskip("ray"), tmp_path_factory.mktemp("home")
    # Without this file Ray asks cloud metadata addresses where it runs, even with statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        ray.init(
            "local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=200 * 2**20,
            _node_ip_address="127.0.0.1",
        )
        yield ray
        ray.shutdown()


@pytest.fixture
def accumulate(ray):
    from skigen_stream.integrations.ray import accumulate

    return accumulate


def test_a_dataset_with_empty_and_one_class_blocks(ray, accumulate):
    table = clusters.frame()
    blocks = [table[:0], *(table[at : at + 100] for at in range(0, len(table), 100))]
    got = accumulate(clusters.metric(), ray.data.from_pandas(blocks), **clusters.COLUMNS)
    clusters.assert_equals_one_process(got, table)


def test_bad_input(ray, accumulate):
    clusters.assert_bad_input_surfaces(accumulate, ray.data.from_pandas)


def test_the_example(ray, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/files/on_ray.py"), run_name="__main__")
    assert "{'large': 0.964" in capsys.readouterr().out


def test_texts_and_a_column_of_lists(ray, accumulate):
    clusters.assert_reads_texts_and_lists(
        accumulate, lambda table: ray.data.from_arrow([table.slice(row, 1) for row in range(3)])
    )


def test_values_without_a_truth(ray, accumulate):
    clusters.assert_sums_up_values(
        accumulate, lambda table: ray.data.from_pandas([table[:100], table[100:]])
    )
