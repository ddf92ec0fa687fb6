"""An intake that does not wait for a device, and so reports a refusal later."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError, led_by, reworded
from ..inputs.arguments import Columns
from ..inputs.batch import Batch
from ..kernels.arrays import ArrayLike
from ..state.state import State
from . import device
from .intake import Intake

if TYPE_CHECKING:
    from .device.transfer import DeviceTransfer


class _Pending(NamedTuple):
    """A batch that is on its way from a device."""

    number: int
    transfer: "DeviceTransfer"


class _Refusals(NamedTuple):
    """The batches that were left out, and that the user has not been told of yet."""

    n_batches: int
    first: InputError


class DeferringIntake(Intake):
    """Starts each batch's transfer and returns. Batches are added in order, as they arrive."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._pending: tuple[_Pending, ...] = ()
        self._n_batches = 0
        self._refusals: _Refusals | None = None

    def defer(self, arguments: dict[str, ArrayLike]) -> None:
        """Send a batch off, and take in those that have arrived meanwhile."""
        self._transaction(self._defer, self._converter.convert(arguments))

    def take_refusal(self) -> InputError | None:
        """Wait for every batch. If any was left out, return why, once."""
        return self._transaction(self._take_refusal)

    def update(self, arguments: dict[str, ArrayLike]) -> None:
        self._transaction(partial(self._receive_pending, wait=True))
        super().update(arguments)

    def _defer(self, columns: Columns) -> None:
        batch = Batch(columns)
        self.state.refuse_unused_arguments(batch)
        self._receive_pending(wait=False)
        number = self._n_batches
        self._undo.keep_attribute(self, "_pending")
        if self._pending or device.holds(batch):
            transfer = device.start_transfer(self.state, batch, outlives_call=True)
            self._pending = (*self._pending, _Pending(number, transfer))
        else:
            self._add_or_note_refusal(number, partial(self._queue_or_add, columns))
        self._undo.keep_attribute(self, "_n_batches")
        self._n_batches = number + 1

    def _receive_pending(self, wait: bool) -> None:
        """Add the pending batches: all of them if `wait`, and else those that have arrived."""
        while self._pending and (wait or self._pending[0].transfer.has_arrived()):
            number, transfer = self._pending[0]
            self._add_or_note_refusal(number, partial(self._receive, transfer))
            self._undo.keep_attribute(self, "_pending")
            self._pending = self._pending[1:]
            self._undo.commit()

    def _add_or_note_refusal(self, number: int, add: Callable[[], None]) -> None:
        try:
            add()
        except InputError as error:
            self._undo.roll_back()
            self._undo.keep_attribute(self, "_refusals")
            if self._refusals is None:
                first = led_by(f"Batch {number} (counting from 0) was left out:", error)
                self._refusals = _Refusals(1, first)
            else:
                self._refusals = _Refusals(self._refusals.n_batches + 1, self._refusals.first)

    def _take_refusal(self) -> InputError | None:
        self._receive_pending(wait=True)
        if self._refusals is None:
            return None
        n_batches, first = self._refusals
        self._refusals = None
        if n_batches == 1:
            return first
        return reworded(first, *first.sentences, f"So were {n_batches - 1} later ones.")

    def _await_transfers(self) -> None:
        if (refusal := self._take_refusal()) is not None:
            raise refusal

    def _replace(self, state: State) -> None:
        self._catch_up()
        self._undo.commit()
        # In one step, which Ctrl-C cannot split.
        vars(self).update(state=state, _queue=None, _queue_is_for=None, _n_batches=0)
