"""Two `MeanLoss`es merge if their functions held the same values when the metrics were made."""

import dataclasses
import functools
import logging
import os
import pickle
import subprocess
import sys
import threading
import types

import numpy as np
import pytest

import skigen_stream as ss
from skigen_stream.accumulator import _unpickle


def closure(costs, cost_of=lambda costs: costs[0]):
    return lambda y, p: float(cost_of(costs)) * abs(y - p)


def costed(y, p, costs):
    return costs[0] * abs(y - p)


def with_default(costs):
    return lambda y, p, costs=costs: costs[0] * abs(y - p)


def with_keyword_default(cost):
    return lambda y, p, *, cost=cost: cost * abs(y - p)


def with_attribute(config):
    return lambda y, p: config.cost * abs(y - p)


class Costed:
    def __init__(self, cost):
        self.costs, self.log, self.n_calls = [cost], [], 0
        self.worker = os.urandom(8).hex()

    @property
    def cost(self):
        return self.costs[0]

    def loss(self, y, p):
        self.log.append(len(y))
        self.n_calls += 1
        return self.cost * abs(y - p)

    def __call__(self, y, p):
        return self.loss(y, p)


@dataclasses.dataclass(slots=True)
class Slotted:
    cost: float

    def __call__(self, y, p):
        return self.cost * abs(y - p)


def tensor(cost):
    torch = pytest.importorskip("torch")
    return closure(torch.tensor([cost], dtype=torch.bfloat16))


def torch_module(cost):
    torch = pytest.importorskip("torch")

    class Loss(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("cost", torch.tensor(cost))

        def forward(self, y, p):
            return self.cost.item() * abs(y - p)

    return Loss()


def cyclic(cost):
    costs = [cost]
    costs.append(costs)
    return closure(costs)


HOLDERS = {
    "list": lambda cost: closure([cost]),
    "tuple": lambda cost: closure((cost, "a")),
    "dict": lambda cost: closure({0: cost}),
    "set": lambda cost: closure({cost}, max),
    "nested": lambda cost: closure({"a": [(cost,)]}, lambda costs: costs["a"][0][0]),
    "cycle": cyclic,
    "array": lambda cost: closure(np.array([cost])),
    "long array": lambda cost: closure(np.r_[np.zeros(9999), cost], np.max),
    "tensor": tensor,
    "torch module": torch_module,
    "inner function": lambda cost: closure(None, lambda _: cost),
    "method of a dict": lambda cost: closure("a", {"a": cost}.get),
    "partial": lambda cost: functools.partial(costed, costs=[cost]),
    "default": lambda cost: with_default([cost]),
    "keyword default": with_keyword_default,
    "namespace": lambda cost: with_attribute(types.SimpleNamespace(cost=cost)),
    "callable object": Costed,
    "bound method": lambda cost: Costed(cost).loss,
    "slots": Slotted,
}


def filled(function):
    return ss.MeanLoss(function).update([0], [1])


def shipped(value):
    cloudpickle = pytest.importorskip("cloudpickle")
    return pickle.loads(cloudpickle.dumps(value))


def logging_to(log):
    def loss(y, p):
        log.append(y.copy())
        return abs(y - p)

    return loss


@pytest.mark.parametrize("holder", HOLDERS)
def test_functions_merge_only_if_they_hold_the_same_values(holder):
    build = HOLDERS[holder]
    assert filled(build(2.0)).merge(filled(build(2.0))).compute() == 2
    with pytest.raises(ss.MergeError, match="another function"):
        filled(build(1.0)).merge(filled(build(100.0)))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda metric: metric.copy(),
        shipped,
        lambda metric: shipped(ss.MetricSet({"b": metric, "a": ss.MeanLoss(np.subtract)})),
        lambda metric: shipped(ss.Windowed(ss.ConfidenceInterval(metric), 2)),
    ],
)
def test_what_a_function_held_goes_with_its_metric(wrap):
    cheap, dear = (wrap(ss.MeanLoss(closure([cost]))) for cost in (1.0, 100.0))
    with pytest.raises(ss.MergeError):
        cheap.merge(dear)
    with pytest.raises(ss.StateError):
        wrap(ss.MeanLoss(np.add)).load_state_dict(dear.state_dict())
    busy, idle = (wrap(ss.MeanLoss(logging_to([]))) for _ in range(2))
    busy = shipped(shipped(busy.update([0], [1])).update([0], [3]))
    assert idle.merge(busy.copy()).n_samples == 2


def test_a_later_change_to_what_it_holds_does_not_hide_a_difference():
    costs = [1.0]
    before = filled(closure(costs))
    costs[0] = 100.0
    with pytest.raises(ss.MergeError):
        before.merge(filled(closure(costs)))


@pytest.mark.parametrize("build", [lambda: logging_to([]), lambda: Costed(1.0)])
def test_one_logging_function_may_be_given_to_metrics_at_different_times(build):
    function = build()
    parts = [shipped(filled(function)) for _ in range(3)]
    parts += [filled(function), filled(parts[1].fn), filled(build())]
    assert ss.merge(parts).n_samples == ss.merge(parts[::-1]).n_samples == 6


def test_methods_and_closures_that_are_made_anew_may_share_a_log():
    log, owner = [], Costed(1.0)
    assert ss.merge([filled(logging_to(log)) for _ in range(3)][::-1]).n_samples == 3
    assert ss.merge([shipped(filled(owner.loss)) for _ in range(3)]).n_samples == 3


def test_equal_numbers_match_in_any_container():
    same = [[2], (2.0,), np.array([2], np.int8), np.array([2], np.float32), [np.float32(2)]]
    assert ss.merge([filled(closure(costs)) for costs in same]).compute() == 2
    assert filled(closure([1, np.nan])).merge(filled(closure([1, -np.nan]))).compute() == 1


def test_loggers_and_locks_are_not_compared():
    def build(name):
        logger, lock = logging.getLogger(name), threading.Lock()

        def loss(y, p):
            with lock:
                logger.debug("%s has %d rows", logger.name, len(y))
            return abs(y - p)

        return loss

    assert filled(build("a")).merge(filled(build("b"))).n_samples == 2


def test_a_variable_may_be_set_after_the_metric_is_made():
    def build(value):
        metric = ss.MeanLoss(lambda y, p: cost * abs(y - p))
        cost = value
        return metric.update([0], [1])

    assert build(2).merge(build(2)).compute() == 2
    with pytest.raises(ss.MergeError):
        build(2).merge(build(3))


def test_a_state_without_its_function_and_an_old_pickle_merge_as_they_did():
    function = Costed(2.0)
    metric = filled(function)
    assert metric.fn is function
    assert filled(Costed(2.0)).merge(ss.from_bytes(metric.to_bytes())).compute() == 2
    # Release 0.2.0 pickled the bare function, whose log may have grown.
    old = _unpickle(metric.to_bytes(), [(None, pickle.loads(pickle.dumps(function)))])
    assert filled(Costed(2.0)).merge(shipped(old)).compute() == 2


def test_metrics_that_are_made_in_other_processes_merge():
    pytest.importorskip("cloudpickle")
    code = """
import sys, cloudpickle, skigen_stream as ss
def build(names, log):
    return lambda y, p: log.append(len(y) in {"x", "y", "z"}) or len(names) * abs(y - p)
metric = ss.MeanLoss(build(set(sys.argv[1]), [])).update([0], [1])
sys.stdout.buffer.write(cloudpickle.dumps(metric))
"""

    def made(names, seed):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", code, names]
        return pickle.loads(subprocess.check_output(command, env=environment))

    total = made("abcdef", "1").merge(made("fedcba", "2"))
    assert total.compute() == 6
    with pytest.raises(ss.MergeError):
        total.merge(made("abc", "1"))
