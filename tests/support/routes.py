"""Forces batches down each route of the intake, and tells which ran."""

from collections import Counter

import pytest

from skigen_stream.intake import blocks, device, intake
from skigen_stream.intake.queue import Queue
from skigen_stream.statistics.counts import ClassCounts
from skigen_stream.statistics.sums import Errors

SETTINGS = {
    "queued": {},
    "at once": {"intake.MAX_BATCH_VALUES": 0, "intake.MAX_BATCH_ROWS": 0},
    "blocks": {"blocks.BLOCK_SAMPLES": 9},
    "threads": {"blocks.BLOCK_SAMPLES": 2, "blocks.MIN_BLOCKS_PER_THREAD": 2},
    "device": {
        "device.partials.BIG_BATCH": 10,
        "intake.MAX_BATCH_VALUES": 0,
    },
}


def force(route, monkeypatch):
    if route == "device":
        pytest.importorskip("torch")
        monkeypatch.setattr("skigen_stream.inputs.convert.REDUCING_DEVICES", {"cpu", "cuda"})
    if route == "blocks":  # So that each block is converted by itself, too.
        monkeypatch.setattr("skigen_stream.inputs.convert.MAX_VALUES_AT_ONCE", 18)
    for name, value in SETTINGS[route].items():
        monkeypatch.setattr(f"skigen_stream.intake.{name}", value)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)


def watch(monkeypatch):
    """Counts the batches that each route, and each kernel that checks as it adds, has accepted."""
    seen = Counter()

    def spy(name, owner, attribute):
        original = getattr(owner, attribute)

        def counted(*arguments, **keywords):
            result = original(*arguments, **keywords)
            seen[name] += result is not False
            return result

        monkeypatch.setattr(owner, attribute, counted)

    spy("queued", Queue, "try_append")
    spy("blocks", intake, "with_blocks_added")
    spy("threads", blocks, "_add_on_threads")
    spy("device", device, "start_transfer")
    spy("fused", Errors, "add_if_within")
    spy("fused", ClassCounts, "add_if_within")
    return seen
