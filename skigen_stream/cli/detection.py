"""--task detection, which reads COCO's JSON files and not tables."""

import attrs

from ..accumulator import Accumulator
from ..composition.comparison import Comparison
from ..composition.confidence_interval import ConfidenceInterval
from ..composition.metric_set import MetricSet
from ..errors import InputError
from ..metrics.detection import DetectionAveragePrecision
from ..saving.description import with_shared_settings
from ..tables.coco import image_field, read_annotations, read_results
from .building import grouped_by
from .metric_option import metric_name, parse_settings
from .options import Inputs
from .targets import warn_of_repeats

_OPTIONS = "task", "truth_file", "metric", "by", "units", "ci", "sequential"


def build_detection(inputs: Inputs, models: list[str]) -> Accumulator:
    """Check the options, and return the empty accumulator. It compares the `models`, if any."""
    for name, default in attrs.asdict(Inputs(), recurse=False).items():
        if name not in _OPTIONS and getattr(inputs, name) != default:
            flag = name.replace("_", "-")
            raise InputError(f"--{flag} does not apply to --task detection. Leave it out.")
    if len(inputs.truth_file or ()) != 1:
        raise InputError("--task detection needs one --truth-file, with COCO's annotations.")
    if len(models) == 1:
        raise InputError("Name a file of results for each of two or more models.")

    metrics = [_metric(spec) for spec in inputs.metric or ["detection_average_precision"]]
    accumulator: Accumulator = MetricSet(metrics)
    if models:
        accumulator = Comparison(accumulator, models, sequential=inputs.sequential)
    elif inputs.ci or inputs.units or inputs.sequential:
        accumulator = ConfidenceInterval(accumulator, sequential=inputs.sequential)
    return grouped_by(inputs.by, accumulator)


def feed_detection(
    accumulator: Accumulator, files: list[str], inputs: Inputs, models: list[str]
) -> None:
    """Add the images of the truth file, with the results in the files: one for each model."""
    assert inputs.truth_file is not None
    truth_file = inputs.truth_file[0]
    warn_of_repeats(files)
    truth = read_annotations(truth_file)
    if not truth.images:
        raise InputError(f"{truth_file} has no images.")
    by_model = {
        name: read_results([file], truth) for name, file in zip(models, files, strict=False)
    }
    groups = {name: image_field(truth, name) for name in inputs.by or ()}
    detections = by_model or read_results(files, truth)
    units = image_field(truth, inputs.units) if inputs.units else None
    try:
        accumulator.update(
            truth.targets,
            detections,
            groups=groups if len(groups) > 1 else next(iter(groups.values()), None),
            units=units,
        )
    except InputError as error:
        counting = f'Images count from 0, in the order of "images" in {truth_file}.'
        raise InputError(*error.sentences, counting) from None


def _metric(spec: str) -> Accumulator:
    known = DetectionAveragePrecision._default_name()
    if metric_name(spec) != known:
        raise InputError(f"--task detection has no metric {metric_name(spec)!r}. It has {known}.")
    settings = {"box_format": "xywh"} | parse_settings(spec, DetectionAveragePrecision)
    metric: Accumulator = with_shared_settings(DetectionAveragePrecision, settings)
    return metric
