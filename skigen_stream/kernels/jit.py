"""What the Numba kernels share: how they are compiled, and their array types."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba import types
from numba.extending import register_jitable
from numba.np.numpy_support import as_dtype

from .backend import uninterrupted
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
    """Compile a kernel, which releases the GIL, for these argument types.

    A list is a choice of array types, and several lists choose alike. Each choice is compiled, or
    loaded from the cache, only when it is first needed, since a process uses few of them.
    """
    choice = next((at for at, argument in enumerate(arguments) if type(argument) is list), None)

    def compile_on_use(function: F) -> F:
        by_dtype: dict[object, Callable[..., object]] = {}

        def compile_for(dtype: object) -> Callable[..., object]:
            options = [] if choice is None else arguments[choice]
            dtypes: list[object] = [as_dtype(option.dtype) for option in options]
            signature = tuple(
                argument[dtypes.index(dtype)] if type(argument) is list else argument
                for argument in arguments
            )
            kernel: Callable[..., object] = _compile(function, signature, nogil=True)
            return _passing_on_interrupts(kernel)

        def run(*values: Any) -> object:
            dtype = None if choice is None else values[choice].dtype
            if dtype not in by_dtype:
                by_dtype[dtype] = uninterrupted(compile_for, dtype)
            return by_dtype[dtype](*values)

        return cast(F, run)

    return compile_on_use


def compiled_brief(*arguments: NumbaType) -> Callable[[F], F]:
    """Compile a kernel that is so brief that the cost of calling it matters most.

    It keeps the GIL and cannot allocate. Nor does it look at the types of its arguments, so the
    caller must make sure that they are exactly these.
    """

    def compile_now(function: F) -> F:
        return cast(F, _compile(function, arguments, _nrt=False).get_overload(arguments))

    return compile_now


def _compile(
    function: Callable[..., object], signature: tuple[NumbaType, ...], **options: bool
) -> NumbaType:
    try:
        return numba.njit([signature], cache=True, error_model="numpy", **options)(function)
    except (RuntimeError, OSError):  # Nowhere to write the cache, as in a read-only image.
        return numba.njit([signature], error_model="numpy", **options)(function)


def _passing_on_interrupts(kernel: F) -> F:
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
