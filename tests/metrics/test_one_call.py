import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import skigen_stream as ss


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("decimals", [0, 2, 15])
def test_auc_is_exact_where_the_class_bins(backend, decimals, dtype):
    rng = np.random.default_rng(decimals)
    truth = rng.random(200_000) < 0.3
    scores, mask = (
        (rng.normal(size=len(truth)) + truth).round(decimals),
        rng.random(len(truth)) < 0.9,
    )
    scores = scores.astype(dtype)
    wanted = roc_auc_score(truth[mask], scores[mask])
    assert ss.roc_auc_score(truth, scores, mask=mask) == pytest.approx(wanted, abs=1e-14)
    words = np.where(truth, "ill", "well")
    got = ss.roc_auc_score(words, scores, mask=mask, pos_label="well")
    assert got == pytest.approx(1 - wanted, abs=1e-14)


def test_auc_bins_when_it_is_given_max_bins():
    data = np.arange(100) % 3 == 0, np.sin(np.arange(100))
    with pytest.warns(ss.ApproximationWarning):
        binned = ss.roc_auc_score(*data, max_bins=2), ss.RocAuc(max_bins=2).update(*data).compute()
    assert binned[0] == binned[1] != ss.roc_auc_score(*data)


def test_calls_and_loads_of_equal_settings_share_no_rows():
    assert [ss.mean_absolute_error([0], [n]) for n in (1, 3)] == [1, 3]
    saved = [ss.MeanAbsoluteError().update([0], [n]).to_bytes() for n in (1, 3)]
    first, second = map(ss.from_bytes, saved)
    assert (first.update([0], [0]).compute(), second.compute()) == (0.5, 3)
