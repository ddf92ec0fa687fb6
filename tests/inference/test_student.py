"""Student's t distribution against SciPy's."""

import math

import pytest
from scipy import stats

from skigen_stream.inference.student import critical_value, two_tails


@pytest.mark.parametrize("freedom", [1, 2, 2.5, 9, 63, 1023])
def test_tails_are_accurate_however_small(freedom):
    for t in (0, 1e-6, 0.3, -1, 1.7, 2, 8, 30):
        wanted = 2 * stats.t.sf(abs(t), freedom)
        assert two_tails(t, freedom) == pytest.approx(wanted, rel=1e-9, abs=0)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 0.999999])
def test_a_critical_value_leaves_the_rest_in_the_tails(level):
    for freedom in (1, 4, 500):
        tails = 2 * stats.t.sf(critical_value(level, freedom), freedom)
        assert tails == pytest.approx(1 - level, rel=1e-8)


def test_the_ends_of_the_domain():
    assert (two_tails(math.inf, 5), two_tails(1e-200, 5)) == (0, 1)
    assert all(map(math.isnan, [two_tails(1, 0), two_tails(math.nan, 5), critical_value(0.95, 0)]))
