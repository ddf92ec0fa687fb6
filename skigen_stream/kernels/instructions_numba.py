"""Instructions of the processor for which Numba has no function.

An intrinsic is a function from the types of its arguments to its signature and to `emit`, which
writes its LLVM instructions.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA = 0, 3, 1


def _typed_prefetch(_context: Any, vector: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start = context.make_array(vector)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(8).as_pointer())
        hints = [ir.IntType(32)(hint) for hint in (_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA)]
        function_type = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(function, [address, *hints])
        return context.get_dummy_value()

    return types.none(vector, index), emit


# Streams of 8-byte values are fetched this many ahead, once for each cache line.
AHEAD, LINE = 512, 8

# `prefetch(vector, index)` starts loading that element. It is only a hint, and cannot fault.
prefetch = intrinsic(_typed_prefetch)


def _typed_widest_vectors(_context: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        builder.function.attributes.update(['"prefer-vector-width"="512"'])
        return context.get_dummy_value()

    return types.none(), emit


# For a kernel that is bound by arithmetic. On Intel's processors, LLVM otherwise stops at 256 bits.
use_widest_vectors = intrinsic(_typed_widest_vectors)


def _extreme(name: str) -> Any:
    """Return an intrinsic that calls the LLVM function of two floats with this name."""

    def typed(_context: Any, first: Any, second: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            function_type = ir.FunctionType(arguments[0].type, [value.type for value in arguments])
            function = builder.module.declare_intrinsic(name, [arguments[0].type], function_type)
            return builder.call(function, arguments, fastmath=("nnan", "nsz"))

        return first(first, first), emit

    return intrinsic(typed)


# `min` and `max` of floats that are not NaN. Unlike those, they let a loop be vectorised.
lesser, greater = _extreme("llvm.minnum"), _extreme("llvm.maxnum")
