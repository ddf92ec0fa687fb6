"""Histograms as the areas under curves see them."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Bools, Floats, Ints
from ..kernels.positive_bins import find_positive_bins
from ..kernels.runs import reduce_runs, spread


class PositiveBins(NamedTuple):
    """The bins that hold positives, of many histograms, each in ascending order of score.

    The other bins only add to the negative weight above these.
    """

    starts: Ints  # Histogram h has the bins `starts[h]:starts[h + 1]`.

    # For each bin:
    positive: Floats
    negative: Floats
    positive_above: Floats
    negative_above: Floats
    is_mixed: Bools  # Whether it has several scores, whose order is not known.

    # For each histogram:
    total_positive: Floats
    total_negative: Floats

    are_counts: bool  # Whether the rows had no weights.

    @classmethod
    def of(cls, starts: Ints, bins: Floats, are_counts: bool) -> "PositiveBins":
        """Pick them out of histograms that are laid out as in `kernels.bins`."""
        starts, weights, is_mixed, total_negative = find_positive_bins.run(starts, bins)
        positive, negative, positive_above, negative_above = weights
        total_positive = reduce_runs(np.add, positive, starts)
        return cls(
            starts,
            positive,
            negative,
            positive_above,
            negative_above,
            is_mixed,
            total_positive,
            total_negative,
            are_counts,
        )

    def for_each_bin(self, by_histogram: Floats) -> Floats:
        """Repeat a number of each histogram for its bins."""
        return spread(by_histogram, self.starts)

    def false_positive_rates(self) -> Floats:
        """Return the share of the negatives that outrank each bin. Those in it count half."""
        rates = 0.5 * self.negative
        rates += self.negative_above
        rates /= self.for_each_bin(self.total_negative)
        return rates

    def mean_over_positives(self, values: Floats) -> Floats:
        """Return each histogram's mean of a value of its bins, weighted by their positives."""
        return reduce_runs(np.add, self.positive * values, self.starts) / self.total_positive

    def highest(self, values: Floats) -> Floats:
        """Return each histogram's highest value of any of its bins, or 0 if it has none."""
        return reduce_runs(np.maximum, values, self.starts)
