"""Typed columns whose values are not at hand: too large, on a GPU, or unreadable."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..errors import InputError
from ..kernels.arrays import ArrayLike
from .column import Column, Shape, TypedColumn
from .containers import take_rows

if TYPE_CHECKING:
    from torch import Tensor


class LargeColumn(TypedColumn):
    """A container that is too large to copy whole, so each block of rows is converted by itself."""

    def __init__(
        self, container: ArrayLike, shape: Shape, convert: Callable[[ArrayLike], TypedColumn]
    ) -> None:
        self._container, self._shape, self._convert = container, shape, convert
        self._whole: TypedColumn | None = None

    @property
    def shape(self) -> Shape:
        return self._shape

    def slice_rows(self, start: int, stop: int) -> TypedColumn:
        return self._convert(take_rows(self._container, start, stop))

    def whole(self) -> TypedColumn:
        """Convert all its rows, for a batch that cannot be cut into blocks."""
        if self._whole is None:
            self._whole = self._convert(self._container)
        return self._whole

    def dense(self, argument: str) -> Column:
        return self.whole().dense(argument)


class DeviceColumn(TypedColumn):
    """A tensor that stays on its GPU. No method here waits for the device."""

    def __init__(self, tensor: "Tensor") -> None:
        self.tensor = tensor.detach()

    @property
    def shape(self) -> Shape:
        return tuple(self.tensor.shape) or (1,)

    @property
    def is_float(self) -> bool:
        return self.tensor.is_floating_point()

    @property
    def is_on_device(self) -> bool:
        return True

    def equals(self, value: int | float | str) -> "Tensor":
        """Mark the elements that equal the value."""
        if isinstance(value, str):
            return self.tensor.new_zeros(self.tensor.shape).bool()
        return self.tensor.double().eq(value)

    def missing(self) -> "Tensor | None":
        """Mark the elements that are NaN. Return None if its type has no NaN."""
        return self.tensor.isnan() if self.is_float else None


class Unreadable(TypedColumn):
    """An argument that could not be converted. It is refused only if a metric asks for it."""

    def __init__(self, refusal: Callable[[str], InputError]) -> None:
        """`refusal` makes the error, from the name by which the argument was asked for."""
        self.refusal = refusal

    @property
    def shape(self) -> Shape:
        return ()

    def slice_rows(self, start: int, stop: int) -> "Unreadable":
        return self

    def dense(self, argument: str) -> Column:
        raise self.refusal(argument)
