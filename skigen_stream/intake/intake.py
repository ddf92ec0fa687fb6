"""The one way to a state: under its lock, and all or nothing."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from ..errors import InputError, MergeError
from ..inputs.batch import Batch
from ..inputs.containers import element_count
from ..kernels.arrays import keep_freed_memory
from ..state.state import State
from ..statistics.undo import NO_UNDO, Undo
from . import device
from .blocks import count_blocks, with_blocks_added
from .queue import MAX_BATCH_ROWS, MAX_BATCH_VALUES, Form, Queue, form_of

T = TypeVar("T")

_ALIVE: "weakref.WeakSet[Intake]" = weakref.WeakSet()


class Intake:
    """Holds a state. Whatever cuts a change short, be it a refusal, Ctrl-C or a lack of memory,
    the change is taken back.
    """

    def __init__(self, state: State) -> None:
        self.state = state
        self._undo = Undo()
        self._lock = threading.RLock()
        self._is_busy = False
        self._queue: Queue | None = None
        self._last_form: Form | None = None
        self._queued_for: Any = None
        _ALIVE.add(self)

    @property
    def owner(self) -> "Intake":
        return self

    def update(self, arguments: tuple[Any, ...]) -> None:
        """Add a batch, given as the arguments of `update`: the first two, if those are all."""
        with self._lock:
            queue = self._queue
            if queue is not None and not (self._is_busy or self._undo.steps):
                try:  # Taking changes one thing, last, so it needs no undo.
                    self._is_busy = True
                    was_taken = queue.take(arguments)
                finally:
                    self._is_busy = False
                if was_taken:
                    return
            self._transaction(self._update, arguments)

    def update_apart(self, arguments: tuple[Any, ...]) -> State:
        """Add a batch, and return a state with that batch alone."""
        return self._transaction(self._update_apart, arguments)

    def read(self, function: Callable[[State], T]) -> T:
        """Apply a function to the state, which is up to date and stays as it is meanwhile."""
        with self._lock:
            return (
                function(self._snapshot())
                if self._is_busy
                else self._transaction(self._read, function)
            )

    def merge(self, other: "Intake | View", *picked: Any) -> None:
        """Add the other's rows, or those `picked` as in `State.merge`."""

        def merge_in(theirs: State) -> None:
            self._catch_up()
            try:
                self.state.merge(theirs, self._undo, *picked)
            except InputError as error:
                misfit = "These accumulators saw data that do not fit."
                raise MergeError(misfit, *error.sentences) from None
            self._finish()

        # Locks are taken in one order, so that a.merge(b) beside b.merge(a) cannot deadlock.
        if other.owner is self:
            self._transaction(merge_in, other.read(State.copy))
        elif id(other.owner) < id(self):
            other.read(lambda theirs: self._transaction(merge_in, theirs))
        else:
            self._transaction(other.read, merge_in)

    def replace(self, state: State) -> None:
        self._transaction(self._replace, state)

    def _transaction(self, work: Callable[[Any], T], argument: Any) -> T:
        with self._lock:
            if self._is_busy:
                raise RuntimeError(
                    "This accumulator is in the middle of a call, on this very thread. A signal "
                    "handler or a loss function may read and save it, but not change it."
                )
            steps = self._undo.steps
            try:
                self._is_busy = True
                if steps:  # A roll-back was cut short in turn, or its thread was left by a fork.
                    self._undo.roll_back()
                result = work(argument)
                steps.clear()
                self._is_busy = False
            except BaseException:
                try:
                    self._undo.roll_back()
                finally:
                    self._is_busy = False
                raise
        return result

    def _update(self, arguments: tuple[Any, ...]) -> None:
        queue = self._queue
        if queue is not None and self._flush() and queue.take(arguments):
            return
        batch = Batch(*arguments)
        if not batch.groups is batch.step is batch.units is batch.per is batch.scale is None:
            self.state.check_usable(batch)
        if device.holds(batch):
            self._receive(device.ship(self.state, batch, outlives_call=False))
        else:
            self._add(batch)

    def _receive(self, transfer: Any) -> None:
        """Add a device's partial results, or else the rows or numbers that it sent."""
        if (reduced := transfer.as_state(self.state)) is not None:
            self._flush()
            self.state.merge(reduced, self._undo)
        else:
            self._take(transfer.arguments())

    def _take(self, arguments: tuple[Any, ...]) -> None:
        """Queue or add a batch that is on the host, as one part of a larger change."""
        arguments = arguments[:2] if all(own is None for own in arguments[2:]) else arguments
        if (queue := self._queue) is not None:
            self._undo.keep_entries(queue.ends, slice(None))  # type: ignore[arg-type]
        if queue is None or not queue.take(arguments):
            self._flush()
            self._add(Batch(*arguments))

    def _add(self, batch: Batch) -> None:
        n_samples = element_count(batch.y_true, "y_true")
        if n_samples > MAX_BATCH_ROWS or self._last_form is not None:
            keep_freed_memory()
        if (n_blocks := count_blocks(self.state, batch, n_samples)) > 1:
            state = with_blocks_added(self.state, batch, n_blocks)
            self._undo.keep_attribute(self, "state")
            self.state = state
        else:
            had_rows = self.state.add(
                batch, self._undo, defer_range_check=n_samples > MAX_BATCH_ROWS
            )
            if had_rows and n_samples <= MAX_BATCH_VALUES:
                self._open_queue_for(batch)
        self._finish()

    def _open_queue_for(self, batch: Batch) -> None:
        """Once two batches in a row have had one form."""
        form, last, schemas = (
            form_of(batch),
            self._last_form,
            [c.schema for c in self.state.channels],
        )
        self._last_form = form
        if form is None or form != last or (form, schemas) == self._queued_for:
            return
        ranges = self.state.safe_ranges(batch)
        for name in ("_queue", "_queued_for"):
            self._undo.keep_attribute(self, name)
        self._queue = None if ranges is None else Queue(form, batch, ranges)
        self._queued_for = form, schemas

    def _finish(self) -> None:
        if self._queue is not None and self.state.is_keyed:
            self._undo.keep_attribute(self._queue, "limit")
            self._queue.limit = int(min(self._queue.n_rows, self.state.spare_rows()))
        self.state.warn_if_large()

    def _flush(self) -> bool:
        """Add the batches that wait, and say whether there were any."""
        queue = self._queue
        if queue is None or len(queue.ends) == 1:
            return False
        self._undo.keep_attribute(queue, "ends")
        self.state.add(
            queue.joined(), self._undo, defer_range_check=queue.ends[-1] > MAX_BATCH_ROWS
        )
        queue.ends = [0]
        self._finish()
        self._undo.commit()  # Before anything overwrites the rows that a roll-back would need.
        return True

    def _await_arrivals(self) -> None:
        """For batches that are on their way from a device."""

    def _catch_up(self) -> None:
        self._await_arrivals()
        self._flush()

    def _update_apart(self, arguments: tuple[Any, ...]) -> State:
        self._await_arrivals()
        if self.state.is_keyed:  # What waits may move the window on.
            self._flush()
        queue, alone = self._queue, self.state.empty_like()
        if queue is not None and (
            queue.take(arguments) or (self._flush() and queue.take(arguments))
        ):
            alone.add(queue.joined(first=-1), NO_UNDO)
            alone.tidy(NO_UNDO)
            return alone
        self._flush()
        part = Intake(alone)
        part._undo = NO_UNDO
        part._update(arguments)
        self.state.merge(part.state, self._undo)
        if part._last_form is not None:
            self._open_queue_for(Batch(*arguments))
        self._finish()
        part.state.tidy(NO_UNDO)
        return part.state

    def _read(self, function: Callable[[State], T]) -> T:
        self._catch_up()
        self.state.tidy(self._undo)
        self._undo.commit()
        return function(self.state)

    def _replace(self, state: State) -> None:
        vars(self).update(state=state, _queue=None, _queued_for=None)

    def _snapshot(self) -> State:
        """For a signal handler, say, that reads us in the middle of a call: the state before it."""
        with self._undo.set_aside():
            state, queue = self.state.copy(), self._queue
            if queue is not None and len(queue.ends) > 1:
                state.add(queue.joined(), NO_UNDO)
        state.tidy(NO_UNDO)
        return state


class View:
    """Some of an intake's metrics, to be read only."""

    def __init__(self, whole: "Intake | View", first: int, like: State) -> None:
        self._whole, self._first, self._like = whole, first, like
        self.owner: Intake = whole.owner

    def read(self, function: Callable[[State], T]) -> T:
        def read_part(state: State) -> T:
            held = ((state, own) for own in state.plans[self._first :])
            return function(self._like.showing(held))

        return self._whole.read(read_part)

    def _refuse(self, *arguments: Any) -> NoReturn:
        raise InputError("This is a read-only view. Change its MetricSet, or take a copy().")

    update = update_apart = merge = replace = _refuse


def _free_locks() -> None:
    """In a forked child, where the threads that held them do not exist."""
    for intake in _ALIVE:
        if intake._lock.acquire(blocking=False):
            intake._lock.release()
        else:
            intake._lock, intake._is_busy = threading.RLock(), False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
