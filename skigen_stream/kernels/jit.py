"""What the Numba kernels share: how they are compiled, and their array types."""

from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba import types
from numba.extending import register_jitable

from .sums import two_sum

register_jitable(two_sum)

F = TypeVar("F", bound=Callable[..., object])

NumbaType: TypeAlias = Any

# Lets a sum be split across vector lanes. Never for compensated sums, which it would undo.
VECTORISED = {"reassoc", "nsz", "nnan", "contract"}

FLOAT, INT = types.float64, types.int64


def reads(dtype: NumbaType, ndim: int = 1) -> NumbaType:
    """Return the type of a contiguous input. Writable arrays match it too, without recompiling."""
    return types.Array(dtype, ndim, "C", readonly=True)


def writes(dtype: NumbaType, ndim: int = 1) -> NumbaType:
    """Return the type of a contiguous array that a kernel changes."""
    return types.Array(dtype, ndim, "C")


FLOATS, INTS = reads(FLOAT), reads(INT)


def helper(fastmath: set[str] | bool = False) -> Callable[[F], F]:
    """Compile a function that only kernels call, and that allocates nothing.

    Without the runtime, Numba skips the atomic reference count on each array that is passed.
    """
    options = {"error_model": "numpy", "forceinline": True, "_nrt": False}
    return cast(Callable[[F], F], numba.njit(fastmath=fastmath, **options))


def compiled(*arguments: NumbaType) -> Callable[[F], F]:
    """Compile a kernel, which releases the GIL, for these argument types. A list is a choice."""
    choices = [argument if type(argument) is list else [argument] for argument in arguments]

    def compile_now(function: F) -> F:
        return cast(F, _compile(function, list(product(*choices)), nogil=True))

    return compile_now


def compiled_brief(*arguments: NumbaType) -> Callable[[F], F]:
    """Compile a kernel that is so brief that the cost of calling it matters most.

    It keeps the GIL and cannot allocate. Nor does it look at the types of its arguments, so the
    caller must make sure that they are exactly these.
    """

    def compile_now(function: F) -> F:
        return cast(F, _compile(function, [arguments], _nrt=False).get_overload(arguments))

    return compile_now


def _compile(
    function: Callable[..., object], signatures: list[tuple[NumbaType, ...]], **options: bool
) -> NumbaType:
    try:
        return numba.njit(signatures, cache=True, error_model="numpy", **options)(function)
    except (RuntimeError, OSError):  # Nowhere to write the cache, as in a read-only image.
        return numba.njit(signatures, error_model="numpy", **options)(function)


def passing_on_interrupts(kernel: F) -> F:
    """Return a compiled kernel that raises what a signal handler raises, such as Ctrl-C's.

    To hand back an array, Numba runs some Python, and that is where the handler of a signal that
    came during the kernel runs. Numba goes on building its result regardless, and Python then
    reports a `SystemError` that is caused by the handler's exception. Kernels that return a number
    or nothing run no Python, and are left as they are.
    """
    returned = [signature.return_type for signature in getattr(kernel, "nopython_signatures", ())]
    if all(
        isinstance(result, types.Number | types.Boolean | types.NoneType) for result in returned
    ):
        return kernel

    def run(*arguments: object) -> object:
        try:
            return kernel(*arguments)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__ is not None:
                cause = cause.__cause__
        raise cause  # Outside of `except`, so that the SystemError is not shown as its context.

    return cast(F, run)
