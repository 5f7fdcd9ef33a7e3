"""SIMD vectors for numba kernels: adjacent numbers that the processor adds in one instruction.

numba vectorises loops, but not sums that are carried from one row of a sparse matrix's entries to
the next. These operations work only inside kernels, and check no bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


class Vector(types.Type):
    def __init__(self, number: Any, count: int) -> None:
        self.number, self.count = number, count
        super().__init__(f"Vector({number}, {count})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        number = manager.lookup(kind.number).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.count))


@intrinsic(prefer_literal=True)
def zeros(_: Any, like: Any, count: Any) -> Any:
    """A SIMD vector of `count` zeros with the dtype of the array `like`. `count` is a constant."""
    kind = Vector(like.dtype, count.literal_value)
    return kind(like, count), lambda context, *_: ir.Constant(context.get_value_type(kind), None)


@intrinsic
def plus(_: Any, total: Vector, factor: Any, array: Any, row: Any, column: Any) -> Any:
    """total + factor * array[row, column : column + count]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _address(context, builder, signature.args[2], arguments[0].type, *arguments[2:])
        product = _scaled(builder, arguments[1], builder.load(place, align=4))
        return builder.fadd(arguments[0], product, flags=["contract"])

    return total(total, total.number, array, types.uintp, types.uintp), emit


@intrinsic
def store(_: Any, total: Vector, factor: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + count] = factor * total"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _address(context, builder, signature.args[2], arguments[0].type, *arguments[2:])
        builder.store(_scaled(builder, arguments[1], arguments[0]), place, align=4)

    return types.void(total, total.number, array, types.uintp, types.uintp), emit


@intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    """Start fetching array[row, column] from memory, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place, word = _address(context, builder, array, ir.IntType(8), *arguments), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [place, word(0), word(3), word(1)])  # to read, keep close, as data

    return types.void(array, types.uintp, types.uintp), emit


def _address(context: Any, builder: Any, kind: Any, vector: Any, array: Any, *index: Any) -> Any:
    parts = context.make_array(kind)(context, builder, array)
    first = cgutils.get_item_pointer(context, builder, kind, parts, list(index))
    return builder.bitcast(first, vector.as_pointer())


def _scaled(builder: Any, factor: Any, vector: Any) -> Any:
    blank, index = ir.Constant(vector.type, ir.Undefined), ir.IntType(32)
    everywhere = ir.Constant(ir.VectorType(index, vector.type.count), None)
    first = builder.insert_element(blank, factor, index(0))
    return builder.fmul(
        builder.shuffle_vector(first, blank, everywhere), vector, flags=["contract"]
    )
