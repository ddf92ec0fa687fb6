"""The one way to a state: under its lock, and all or nothing."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn, TypeVar, TypeVarTuple

from ..errors import InputError, MergeError
from ..inputs.arguments import Columns, count_values
from ..inputs.batch import Batch
from ..inputs.rows import Schema
from ..kernels.arrays import ArrayLike, keep_freed_memory
from ..state.merging import EVERYTHING, Pooling
from ..state.state import State
from ..statistics.undo import NO_UNDO, Undo
from . import device
from .admission import can_be_joined, schemas_of, spare_rows
from .blocks import cut_into_blocks, with_blocks_added
from .queue import MAX_BATCH_ROWS, MAX_BATCH_VALUES, BatchForm, Queue, queueable_form

if TYPE_CHECKING:
    from .device.transfer import DeviceTransfer

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_ALIVE: "weakref.WeakSet[Intake]" = weakref.WeakSet()


class Intake:
    """Holds a state, and lets one call at a time change it.

    Whatever cuts a change short, be it a refusal, Ctrl-C or a lack of memory, it is taken back.
    """

    def __init__(self, state: State) -> None:
        self.state = state
        self._converter = state.plan.converter
        self._undo = Undo()
        self._lock = threading.RLock()
        self._is_busy = False  # Whether a call is under way, which a signal handler may cut into.
        self._queue: Queue | None = None
        self._last_form: BatchForm | None = None  # That of the last small batch that was read.
        # The form and the schemas that the queue was opened for.
        self._queue_is_for: tuple[BatchForm, list[Schema | None]] | None = None
        _ALIVE.add(self)

    @property
    def owner(self) -> "Intake":
        """Return the intake whose lock guards the state. A `View` has another's."""
        return self

    # What an accumulator calls

    def update(self, arguments: dict[str, ArrayLike]) -> None:
        """Add a batch, given as the arguments of `update` by name."""
        # An array of numbers is its own column. So while only those have come, the queue gets the
        # arguments as they are, and turns away any others. That saves a tenth of a small batch.
        is_converted = not self._converter.has_seen_only_arrays
        columns = self._converter.convert(arguments) if is_converted else arguments
        with self._lock:
            queue = self._queue
            if queue is not None and not (self._is_busy or self._undo.steps):
                try:  # Taking a batch changes one thing, last, so it needs no transaction.
                    self._is_busy = True
                    if queue.try_append(columns):
                        return
                finally:
                    self._is_busy = False
        if not is_converted:
            columns = self._converter.convert(arguments)
        self._transaction(self._update, columns)

    def update_apart(self, arguments: dict[str, ArrayLike]) -> State:
        """Add a batch, and return a state with that batch alone."""
        return self._transaction(self._update_apart, self._converter.convert(arguments))

    def read(self, function: Callable[[State], T]) -> T:
        """Apply a function to the state, which is up to date and stays as it is meanwhile."""
        with self._lock:
            if self._is_busy:
                return function(self._state_before_this_call())
            return self._transaction(self._read, function)

    def merge(self, other: "Intake | View", pooling: Pooling | None = None) -> None:
        """Add the other's rows. `pooling` says which of its groups or steps to join into one."""

        def merge_state(theirs: State) -> None:
            self._catch_up()
            try:
                self.state.merge(theirs, self._undo, pooling or EVERYTHING)
            except InputError as error:
                if pooling is not None:
                    raise
                misfit = "These accumulators saw data that do not fit."
                raise MergeError(misfit, *error.sentences) from None
            self._after_change()

        # Locks are taken in one order, so that a.merge(b) beside b.merge(a) cannot deadlock.
        if other.owner is self:
            self._transaction(merge_state, other.read(State.copy))
        elif id(other.owner) < id(self):
            other.read(lambda theirs: self._transaction(merge_state, theirs))
        else:
            self._transaction(other.read, merge_state)

    def replace(self, state: State) -> None:
        """Forget all rows, those that wait too, and hold this state."""
        self._transaction(self._replace, state)

    def _transaction(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Call `work` under the lock. If it raises, take back all that it told our `Undo` of."""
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
                result = work(*arguments)
                steps.clear()
                self._is_busy = False
            except BaseException:
                try:
                    self._undo.roll_back()
                finally:
                    self._is_busy = False
                raise
        return result

    # What runs inside a transaction

    def _update(self, columns: Columns) -> None:
        """Add a batch that the queue has not taken. It may only have been full."""
        queue = self._queue
        if queue is not None and self._flush() and queue.try_append(columns):
            return
        self._add_from_anywhere(Batch(columns))

    def _add_from_anywhere(self, batch: Batch) -> None:
        self.state.refuse_unused_arguments(batch)
        if device.holds(batch):
            self._receive(device.start_transfer(self.state, batch, outlives_call=False))
        else:
            self._add(batch)

    def _receive(self, transfer: "DeviceTransfer") -> None:
        """Add what a GPU has sent: statistics of the batch if it could make those, else rows."""
        reduced = transfer.as_state(self.state)
        if reduced is None:
            self._queue_or_add(transfer.host_columns(self._converter))
        else:
            self._flush()
            self.state.merge(reduced, self._undo)
            self._after_change()

    def _queue_or_add(self, columns: Columns) -> None:
        """Take in a batch that is on the host, in a way that the transaction can take back."""
        if not self._queue_undoably(columns):
            self._flush()
            self._add(Batch(columns))

    def _queue_undoably(self, columns: Columns) -> bool:
        """Offer a batch to the queue, and return whether it was taken."""
        queue = self._queue
        if queue is None:
            return False
        self._undo.keep_attribute(queue, "ends")  # The list that says which batches it holds.
        queue.ends = queue.ends.copy()
        return queue.try_append(columns)

    def _add(self, batch: Batch) -> None:
        """Read a batch that is on the host, at once or block by block."""
        n_samples = count_values(batch.arguments["y_true"])
        is_large = n_samples > MAX_BATCH_ROWS
        has_had_small_batch = self._last_form is not None
        if is_large or has_had_small_batch:  # Either way, large temporary arrays are to come.
            keep_freed_memory()
        blocks = cut_into_blocks(self.state, batch, n_samples)
        if blocks is None:
            self.state.add(batch, self._undo, defer_range_check=is_large)
            if n_samples <= MAX_BATCH_VALUES:
                self._open_queue_for(batch)
        else:
            state = with_blocks_added(self.state, blocks)
            self._undo.keep_attribute(self, "state")
            self.state = state
        self._after_change()

    def _open_queue_for(self, batch: Batch) -> None:
        """Start queueing once two consecutive batches have had the same shapes and dtypes."""
        form, last_form = queueable_form(batch), self._last_form
        self._last_form = form
        if form is None or form != last_form or not can_be_joined(self.state, batch):
            return
        purpose = form, schemas_of(self.state)
        if purpose != self._queue_is_for:
            self._undo.keep_attribute(self, "_queue")
            self._undo.keep_attribute(self, "_queue_is_for")
            self._queue, self._queue_is_for = Queue(batch, form), purpose

    def _after_change(self) -> None:
        """Limit the queue to the rows that are sure to fit, and warn if the state is large."""
        queue = self._queue
        if queue is not None and self.state.plan.has_slots:
            self._undo.keep_attribute(queue, "limit")
            queue.limit = int(min(queue.capacity, spare_rows(self.state)))
        self.state.warn_if_large()

    def _flush(self) -> bool:
        """Add the batches that wait, and return whether there were any."""
        queue = self._queue
        if queue is None or queue.is_empty:
            return False
        self._undo.keep_attribute(queue, "ends")
        is_large = queue.ends[-1] > MAX_BATCH_ROWS
        self.state.add(queue.joined(), self._undo, defer_range_check=is_large)
        queue.ends = [0]
        self._after_change()
        self._undo.commit()  # Before anything overwrites the rows that a roll-back would need.
        return True

    def _await_transfers(self) -> None:
        """Take in the batches that are on their way from a device. Only a subclass has any."""

    def _catch_up(self) -> None:
        self._await_transfers()
        self._flush()

    def _update_apart(self, columns: Columns) -> State:
        self._await_transfers()
        if self.state.plan.has_window:  # What waits may move the window on.
            self._flush()
        queue, alone = self._queue, self.state.empty_like()
        if self._queue_undoably(columns) or (self._flush() and self._queue_undoably(columns)):
            assert queue is not None
            alone.add(queue.joined(only_last=True), NO_UNDO)
        else:
            self._flush()
            batch, scratch = Batch(columns), Intake(alone)
            scratch._undo = NO_UNDO
            scratch._add_from_anywhere(batch)
            alone = scratch.state
            if self.state.plan.has_window:  # A merge would not count the rows that are late.
                self._add_from_anywhere(Batch(columns))
            else:
                self.state.merge(alone, self._undo)
                could_have_waited = scratch._last_form is not None
                if could_have_waited:
                    self._open_queue_for(batch)
                self._after_change()
        alone.tidy(NO_UNDO)
        return alone

    def _read(self, function: Callable[[State], T]) -> T:
        """Add all that waits and sort the classes, and then apply the function."""
        self._catch_up()
        self.state.tidy(self._undo)
        self._undo.commit()
        return function(self.state)

    def _replace(self, state: State) -> None:
        # In one step, which Ctrl-C cannot split.
        vars(self).update(state=state, _queue=None, _queue_is_for=None)

    def _state_before_this_call(self) -> State:
        """Return a copy for code that reads us during a call, such as a signal handler."""
        with self._undo.set_aside():  # It takes back the call's changes, and then redoes them.
            state, queue = self.state.copy(), self._queue
            if queue is not None and not queue.is_empty:
                state.add(queue.joined(), NO_UNDO)
        state.tidy(NO_UNDO)
        return state


class View:
    """Some of an intake's metrics, to be read only."""

    def __init__(self, whole: "Intake | View", first_plan: int, empty: State) -> None:
        """Show a run of the metrics of `whole`, which starts at the position `first_plan`.

        `empty` is a state without rows that has just those metrics.
        """
        self._whole, self._first_plan, self._empty = whole, first_plan, empty
        self.owner: Intake = whole.owner

    def read(self, function: Callable[[State], T]) -> T:
        def read_part(state: State) -> T:
            sources = ((state, plan) for plan in state.plans[self._first_plan :])
            return function(self._empty.view_of(sources))

        return self._whole.read(read_part)

    def _refuse(self, *arguments: object) -> NoReturn:
        raise InputError("This is a read-only view. Change its MetricSet, or take a copy().")

    update = update_apart = merge = replace = _refuse


def _free_locks() -> None:
    """Free the locks in a forked child, where the threads that held them do not exist."""
    for intake in _ALIVE:
        if intake._lock.acquire(blocking=False):
            intake._lock.release()
        else:
            intake._lock, intake._is_busy = threading.RLock(), False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
