"""Peak signal-to-noise ratio."""

import math

import numpy as np
import pytest

import skigen_stream as ss


@pytest.mark.parametrize(("dtype", "data_range"), [(np.uint8, 255), (np.float64, 300.5)])
def test_it_equals_scikit_images_pooled_and_by_image(backend, dtype, data_range):
    psnr = pytest.importorskip("skimage.metrics").peak_signal_noise_ratio
    truth, pred = np.random.default_rng(0).uniform(0, 255, (2, 6, 3, 8, 8)).astype(dtype)
    pooled = ss.PeakSignalNoiseRatio(data_range)
    by_image = ss.Averaged(pooled)
    for metric in (pooled, by_image):
        metric.update(truth[:2], pred[:2]).update(truth[2:], pred[2:])
    each = [psnr(*pair, data_range=data_range) for pair in zip(truth, pred, strict=True)]
    assert pooled.compute() == pytest.approx(psnr(truth, pred, data_range=data_range), rel=1e-12)
    assert by_image.compute() == pytest.approx(np.mean(each), rel=1e-12)
    assert pooled.higher_is_better


@pytest.mark.filterwarnings("ignore::skigen_stream.UndefinedMetricWarning")
def test_an_image_without_error_is_infinitely_good(backend):
    assert ss.PeakSignalNoiseRatio(1).update([[0, 1]], [[0, 1]]).compute() == math.inf
    by_image = ss.Averaged(ss.PeakSignalNoiseRatio(1))
    by_image.update([[0, 1], [0, 1]], [[0, 1], [1, 1]]).update([[0, 1]], [[1, 1]])
    assert by_image.compute() == math.inf
    assert ss.from_bytes(by_image.to_bytes()).merge(by_image).compute() == math.inf


@pytest.mark.parametrize("data_range", [0, -1, math.inf, math.nan, None, (0, 1)])
def test_the_range_must_be_a_positive_number(data_range):
    with pytest.raises(ss.InputError, match="data_range"):
        ss.PeakSignalNoiseRatio(data_range)
