"""Late classes go into spare room, which no result, merge or saved state shows."""

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, f1_score

import skigen_stream as ss


@pytest.mark.parametrize("names", [np.arange(700) * 7 - 99, np.arange(700).astype(str)])
def test_they_give_what_all_the_rows_give(backend, names):
    truth, pred = np.random.default_rng(0).choice(names, (2, 1500))
    template = ss.MetricSet([ss.F1Score(average=None), ss.ConfusionMatrix()])
    workers = [template.copy(), template.copy()]
    for at, rows in enumerate(np.split(np.arange(1500), 30)):
        workers[at % 2].update(truth[rows], pred[rows])
        with pytest.raises(ss.InputError, match="missing"):
            workers[at % 2].update(names[at::30], [*names[at::30][1:].tolist(), None])
    assert not workers[0]._intake.state.channels[0].schema.vocabulary.is_tidy
    total = workers[0].merge(workers[1])
    assert total.to_bytes() == template.copy().update(truth, pred).to_bytes()
    np.testing.assert_allclose(total.compute()["f1_score"], f1_score(truth, pred, average=None))
    np.testing.assert_equal(total.compute()["confusion_matrix"], confusion_matrix(truth, pred))
