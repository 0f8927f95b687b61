"""The instructions for the functions that `runtime.memory` declares."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from rfcli.kernels.compiler.memory import WORD, BufferType, element_pointer
from rfcli.kernels.compiler.operations import operation
from rfcli.kernels.runtime import memory as declared

_INT = ir.IntType(32)
_PLACE = BufferType, types.Integer


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


@operation(declared.local_longs, lambda _: BufferType(types.int64), types.IntegerLiteral)
def _emit_local_longs(context: Any, builder: Any, signature: Any, _: Any) -> Any:
    size = signature.args[0].literal_value
    array = cgutils.alloca_once(builder, ir.ArrayType(WORD, size))
    data = builder.bitcast(array, WORD.as_pointer())
    return cgutils.make_anonymous_struct(builder, [data, WORD(size)])


@operation(declared.rarely, lambda _: types.boolean, types.Boolean)
def _emit_rarely(context: Any, builder: Any, signature: Any, condition: Any) -> Any:
    return _call(builder, "llvm.expect.i1", condition.type, condition, condition.type(0))


@operation(declared.prefetch, lambda *_: types.none, *_PLACE)
def _emit_prefetch(context: Any, builder: Any, signature: Any, buffer: Any, index: Any) -> Any:
    place = builder.gep(builder.extract_value(buffer, 0), [index])
    hints = map(_INT, (0, 3, 1))  # to be read, to be kept in all caches, as data
    _call(
        builder,
        "llvm.prefetch.p0",
        ir.VoidType(),
        builder.bitcast(place, cgutils.voidptr_t),
        *hints,
    )
    return context.get_dummy_value()


@operation(declared.as_ints, lambda _: BufferType(types.int32), BufferType)
def _emit_as_ints(context: Any, builder: Any, signature: Any, buffer: Any) -> Any:
    data = builder.bitcast(builder.extract_value(buffer, 0), _INT.as_pointer())
    size = builder.mul(
        builder.extract_value(buffer, 1), WORD(signature.args[0].dtype.bitwidth // 32)
    )
    return cgutils.make_anonymous_struct(builder, [data, size])


@operation(declared.read_shared, lambda *_: types.int64, *_PLACE)
def _emit_read(context: Any, builder: Any, signature: Any, buffer: Any, index: Any) -> Any:
    return builder.load_atomic(element_pointer(context, builder, buffer, index), "acquire", 8)


@operation(declared.write_shared, lambda *_: types.none, *_PLACE, types.Integer)
def _emit_write(
    context: Any, builder: Any, signature: Any, buffer: Any, index: Any, value: Any
) -> Any:
    builder.store_atomic(value, element_pointer(context, builder, buffer, index), "release", 8)
    return context.get_dummy_value()


@operation(declared.replace_shared, lambda *_: types.boolean, *_PLACE, types.Integer, types.Integer)
def _emit_replace(
    context: Any, builder: Any, signature: Any, buffer: Any, index: Any, old: Any, new: Any
) -> Any:
    pointer = element_pointer(context, builder, buffer, index)
    return builder.extract_value(builder.cmpxchg(pointer, old, new, "seq_cst"), 1)


@operation(declared.yield_cpu, lambda: types.none)
def _emit_yield(context: Any, builder: Any, signature: Any) -> Any:
    _call(builder, "sched_yield", _INT)  # for Windows, the compiler renames it
    return context.get_dummy_value()
