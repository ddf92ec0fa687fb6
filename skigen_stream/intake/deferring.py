"""An intake that does not wait for a device, and so reports a refusal later."""

from typing import Any

from ..errors import InputError, led_by, reworded
from ..inputs.batch import Batch
from ..state.state import State
from . import device
from .intake import Intake


class DeferringIntake(Intake):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._on_the_way: tuple[tuple[int, Any], ...] = ()
        self._n_batches = 0
        self._refusals: tuple[int, InputError] | None = None  # How many, and the first.

    def defer(self, arguments: tuple[Any, ...]) -> None:
        """Send a batch off, and take in those that have arrived meanwhile."""
        self._transaction(self._defer, arguments)

    def take_refusal(self) -> InputError | None:
        """Wait for every batch. If any was left out, say why, once."""
        return self._transaction(self._take_refusal, None)

    def _defer(self, arguments: tuple[Any, ...]) -> None:
        batch = Batch(*arguments)
        self.state.check_usable(batch)
        self._deliver(wait=False)
        number = self._n_batches
        if self._on_the_way or device.holds(batch):
            transfer = device.ship(self.state, batch, outlives_call=True)
            self._set(_on_the_way=(*self._on_the_way, (number, transfer)))
        else:
            self._try(number, self._take, arguments)
        self._set(_n_batches=number + 1)

    def _deliver(self, wait: bool) -> None:
        while self._on_the_way and (wait or self._on_the_way[0][1].has_arrived()):
            (number, transfer), *later = self._on_the_way
            self._try(number, self._receive, transfer)
            self._set(_on_the_way=tuple(later))
            self._undo.commit()

    def _try(self, number: int, add: Any, argument: Any) -> None:
        try:
            add(argument)
        except InputError as error:
            self._undo.roll_back()
            left_out = f"Batch {number} (counting from 0) was left out:"
            count, first = self._refusals or (0, led_by(left_out, error))
            self._set(_refusals=(count + 1, first))

    def _take_refusal(self, _: None) -> InputError | None:
        self._deliver(wait=True)
        if self._refusals is None:
            return None
        count, first = self._refusals
        self._refusals = None
        return (
            first
            if count == 1
            else reworded(first, *first.sentences, f"So were {count - 1} later ones.")
        )

    def update(self, arguments: tuple[Any, ...]) -> None:
        self._transaction(self._deliver, True)
        super().update(arguments)

    def _await_arrivals(self) -> None:
        if (refusal := self._take_refusal(None)) is not None:
            raise refusal

    def _replace(self, state: State) -> None:
        self._catch_up()
        self._undo.commit()
        vars(self).update(state=state, _queue=None, _queued_for=None, _n_batches=0)

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            self._undo.keep_attribute(self, name)
            setattr(self, name, value)
