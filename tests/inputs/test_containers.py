"""Every library's containers give what plain lists give."""

import decimal

import numpy as np
import pytest

import skigen_stream as ss

pd, pl, pa = map(pytest.importorskip, ("pandas", "polars", "pyarrow"))

VECTORS = {
    "list": list,
    "tuple": tuple,
    "objects": lambda v: np.array(v, object),
    "pandas": lambda v: pd.Series(v, index=range(len(v), 0, -1)),
    "pandas objects": lambda v: pd.Series(v, dtype=object),
    "pandas nullable": lambda v: pd.Series(v).convert_dtypes(),
    "pandas arrow": lambda v: pd.Series(v).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categories": lambda v: pd.Series(v, dtype="category"),
    "pandas array": pd.array,
    "pandas index": pd.Index,
    "pandas frame": lambda v: pd.DataFrame({"only": v}),
    "polars": pl.Series,
    "polars frame": lambda v: pl.DataFrame({"only": v}),
    "arrow": pa.array,
    "arrow chunks": lambda v: pa.chunked_array([pa.array(v)[:1], pa.array(v)[1:]]),
    "arrow dictionary": lambda v: pa.array(v).dictionary_encode(),
}
MATRICES = {
    "lists": list,
    "fortran": np.asfortranarray,
    "big-endian": lambda m: np.array(m, ">f8"),
    "pandas": pd.DataFrame,
    "pandas lists": pd.Series,
    "polars": lambda m: pl.DataFrame(m, orient="row"),
    "polars lists": pl.Series,
    "polars arrays": lambda m: pl.Series(np.array(m)),
    "arrow": lambda m: pa.table(list(np.array(m).T), names=list("abc")),
    "arrow lists": lambda m: pa.array([[0.0], *m])[1:],
    "arrow fixed lists": lambda m: pa.array(m, pa.list_(pa.float64(), 3)),
}
every_vector = pytest.mark.parametrize("wrap", VECTORS.values(), ids=VECTORS)


@pytest.fixture(params=["whole", "in blocks"], autouse=True)
def reading(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr("skigen_stream.intake.blocks.BLOCK_SAMPLES", 1)
        monkeypatch.setattr("skigen_stream.inputs.convert.MAX_VALUES_AT_ONCE", 2)


@every_vector
def test_numbers(wrap):
    assert (
        ss.mean_absolute_error(
            wrap([1, 2, 3]), wrap([1.5, 2.0, 4.0]), sample_weight=wrap([2, 1, 1])
        )
        == 0.5
    )


@every_vector
@pytest.mark.parametrize("names", [("no", "yes"), (False, True), (0.0, 1.0), (-7, 2**40)])
def test_labels(wrap, names):
    a, b = names
    matrix = ss.ConfusionMatrix().update(
        wrap([b, a, b, a]), wrap([b, b, b, a]), mask=wrap([True] * 3 + [False])
    )
    assert (matrix.compute().tolist(), matrix.classes) == ([[0, 1], [0, 2]], [a, b])


@every_vector
@pytest.mark.parametrize("truth", [[1, None, 0], ["a", None, "b"], [True, None, False]])
def test_missing_values(wrap, truth):
    pred = [truth[0]] * 3
    assert ss.accuracy_score(wrap(truth), wrap(pred), nan_policy="omit") == 0.5
    with pytest.raises(ss.InputError, match=r'y_true has missing.*row 1.*nan_policy="omit"'):
        ss.accuracy_score(wrap(truth), wrap(pred))
    with pytest.raises(ss.InputError, match=r"y_pred has missing.*row 1"):
        ss.accuracy_score(wrap(pred), wrap(truth), nan_policy="omit")


@pytest.mark.parametrize("wrap", MATRICES.values(), ids=MATRICES)
def test_matrices(backend, wrap):
    scores = [[0.5, 0.25, 0.25], [0.0, 0.25, 0.75], [0.125, 0.5, 0.375]]
    metrics = ss.multiclass_metrics(zero_division=0)
    assert (
        metrics.copy().update([0, 2, 1], wrap(scores)).compute()
        == metrics.update([0, 2, 1], scores).compute()
    )
    errors = ss.mean_absolute_error(wrap(scores), np.zeros((3, 3)), multioutput="raw_values")
    np.testing.assert_allclose(errors, np.mean(scores, axis=0))


def test_masked_arrays_drop_their_masked_elements():
    truth, pred = np.ma.masked_invalid([1, np.nan, 3, 4]), np.ma.masked_equal([2, 0, 5, -1], -1)
    assert ss.mean_squared_error(truth, pred) == 2.5


def test_strided_read_only_and_decimal_input(backend):
    values = np.arange(20_000.0)
    values.flags.writeable = False
    metric = ss.MeanAbsoluteError().update(values, values).update(values[::2], values[1::2])
    assert metric.compute() == pytest.approx(1 / 3)
    assert (
        ss.mean_absolute_error([decimal.Decimal("1.5")], pa.array([decimal.Decimal("2.0")])) == 0.5
    )


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    logits = torch.tensor([7.0, 8, 9, 10], dtype=torch.bfloat16, requires_grad=True)
    assert ss.roc_auc_score(torch.tensor([0, 0, 1, 1]), logits, from_logits=True) == 1
    assert ss.Mean().update(logits.sum()).compute() == 34


def test_jax_arrays():
    jnp = pytest.importorskip("jax.numpy")
    assert ss.roc_auc_score(jnp.array([0, 0, 1, 1]), jnp.array([7, 8, 9, 10], jnp.bfloat16)) == 1


@pytest.mark.parametrize(
    "unreadable",
    [
        [[1, 2], [3]],
        [1j, 2j],
        {1, 2},
        iter([1, 2]),
        pa.array([[1], [1, 2]]),
        pa.array([{"a": 1}, {"a": 2}]),
    ],
)
def test_what_cannot_be_read_is_refused(unreadable):
    with pytest.raises(ss.InputError, match="y_pred"):
        ss.mean_squared_error([1, 2], unreadable)


def test_a_long_array_of_numpy_strings(backend, monkeypatch):
    monkeypatch.undo()
    labels = np.array(["", "é", "cat", "cats!"])[np.arange(10_000) % 4].reshape(2, -1).T
    labels[1, 1] = "rare"
    matrix = ss.ConfusionMatrix(flatten=True).update(labels, labels.tolist())
    assert matrix.classes == ["", "cat", "cats!", "rare", "é"]
    assert matrix.compute().tolist() == np.diag([2500, 2500, 2500, 1, 2499]).tolist()


def test_huge_integers_in_a_list_stay_distinct():
    keys = [2**63 + 1, 2**63, 5]
    assert ss.Grouped(ss.Mean()).update([1, 2, 3], groups=keys).keys() == sorted(keys)
    with pytest.raises(ss.InputError, match="fit in int64"):
        ss.accuracy_score(keys, keys)


def test_a_list_of_masked_rows_keeps_their_masks():
    truth = [np.ma.array([1.0, 99.0], mask=[0, 1]), np.ma.array([1.0, 1.0])]
    assert ss.mean_absolute_error(truth, np.zeros((2, 2))) == 1


def test_a_list_of_tensors():
    torch = pytest.importorskip("torch")
    losses = list(torch.tensor([1.0, 2.0], dtype=torch.bfloat16, requires_grad=True))
    assert ss.Mean().update(losses).compute() == 1.5
