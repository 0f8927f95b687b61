"""How kernels see memory: flat buffers, and structs passed by reference.

A Numba array is seven words, is reference counted, and tests each index for a negative value.
A tree has thousands of nodes of a few rows, where that costs more than the arithmetic. So a kernel
sees a NumPy array as a *buffer*: a pointer and a size. Integers load as int64 whatever their width,
`buffer[a:b]` is a buffer again, and there are no negative indices. With NUMBA_BOUNDSCHECK=1 every
access is checked.
"""

import operator
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils, config
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    unbox,
)
from numpy.typing import NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Words: TypeAlias = NDArray[np.uint32]
Longs: TypeAlias = NDArray[np.int64]
Singles: TypeAlias = NDArray[np.float32]
Floats: TypeAlias = NDArray[np.float64]

ELEMENT_TYPES: dict[Any, np.dtype[Any]] = {
    Bytes: np.dtype(np.uint8),
    Ints: np.dtype(np.int32),
    Words: np.dtype(np.uint32),
    Longs: np.dtype(np.int64),
    Singles: np.dtype(np.float32),
    Floats: np.dtype(np.float64),
}
WORD = ir.IntType(64)


class BufferType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Buffer({dtype})")


class StructType(types.Type):
    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(f"Struct({name})")


@register_model(BufferType)
class _BufferModel(models.StructModel):
    def __init__(self, manager: Any, buffer: BufferType) -> None:
        members = [("data", types.CPointer(buffer.dtype)), ("size", types.int64)]
        super().__init__(manager, buffer, members)


register_model(StructType)(models.OpaqueModel)


def kernel_type(annotation: Any) -> Any:
    """The Numba type of a struct field or kernel argument that has this annotation."""
    if annotation in ELEMENT_TYPES:
        return BufferType(from_dtype(ELEMENT_TYPES[annotation]))
    if issubclass(annotation, Struct):
        return annotation.numba_type
    return {int: types.int64, bool: types.int64, float: types.float64}[annotation]


def check_buffer(array: NDArray[Any], dtype: np.dtype[Any]) -> None:
    """Kernels would read any other array as garbage."""
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise TypeError(f"a kernel needs a contiguous {dtype} array, not {array.dtype}")


@typing.dataclass_transform(kw_only_default=True)
class Struct:
    """A dataclass that kernels receive by reference, and whose fields they may assign.

    Kernels work on a copy of the fields, made at construction. Python sees what they write into
    the arrays, but not what they assign to a field.
    """

    numba_type: ClassVar[StructType]

    def __init_subclass__(cls) -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False)
        fields = {name: kernel_type(hint) for name, hint in cls.__annotations__.items()}
        cls.numba_type = StructType(cls.__name__, fields)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process has other addresses."""
        return _rebuild, (
            type(self),
            {name: vars(self)[name] for name in type(self).__annotations__},
        )

    def __post_init__(self) -> None:
        words: list[int] = []  # two per field
        for name, hint in type(self).__annotations__.items():
            value = getattr(self, name)
            if isinstance(value, np.ndarray):
                check_buffer(value, ELEMENT_TYPES[hint])
                words += value.ctypes.data, value.size
            elif isinstance(value, Struct):
                words += value.address, 0
            elif hint is float:
                words += int(np.float64(value).view(np.int64)), 0
            else:
                words += int(value), 0
        # The spare words keep two threads' structs off each other's cache lines.
        self._words = np.array(words + [0] * 16, np.int64)
        self.address: int = self._words.ctypes.data


def _rebuild(kind: type[Struct], fields: dict[str, Any]) -> Struct:
    # A message's arrays may start at any byte.
    aligned = {
        k: np.require(v, requirements="A") for k, v in fields.items() if isinstance(v, np.ndarray)
    }
    return kind(**fields | aligned)


@unbox(StructType)
def _unbox_struct(struct: StructType, obj: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(obj, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@unbox(BufferType)
def _unbox_buffer(buffer: BufferType, obj: Any, c: Any) -> Any:
    array_type = types.Array(buffer.dtype, 1, "C")
    native = c.unbox(array_type, obj)
    array = c.context.make_array(array_type)(c.context, c.builder, native.value)
    # The caller's own reference keeps the array alive for the length of the call.
    c.context.nrt.decref(c.builder, array_type, native.value)
    value = cgutils.make_anonymous_struct(c.builder, [array.data, array.nitems])
    return NativeValue(value, is_error=native.is_error)


@infer_getattr
class _StructFields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.fields.get(name)


def _field_pointer(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    offset = 16 * list(struct.fields).index(name)
    pointer = builder.gep(value, [WORD(offset)], inbounds=True)
    return builder.bitcast(pointer, context.get_value_type(struct.fields[name]).as_pointer())


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    return builder.load(_field_pointer(context, builder, struct, value, name))


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    struct, given = signature.args
    value = context.cast(builder, args[1], given, struct.fields[name])
    builder.store(value, _field_pointer(context, builder, struct, args[0], name))


def element_pointer(context: Any, builder: Any, buffer: Any, index: Any, count: int = 1) -> Any:
    """Emit the address of `buffer[index]`, for an access to `count` elements."""
    if config.BOUNDSCHECK:
        end = builder.add(index, WORD(count))
        past_end = builder.icmp_signed(">", end, builder.extract_value(buffer, 1))
        with builder.if_then(builder.or_(past_end, builder.icmp_signed("<", index, WORD(0)))):
            message = f"buffer index out of bounds in {builder.function.name}"
            context.call_conv.return_user_exc(builder, IndexError, (message,))
    return builder.gep(builder.extract_value(buffer, 0), [index], inbounds=True)


def widened(dtype: Any) -> Any:
    """The type in which kernels compute with an element of this type."""
    return types.int64 if isinstance(dtype, types.Integer) else dtype


@type_callable(operator.getitem)
def _type_getitem(context: Any) -> Callable[..., Any]:
    def typer(buffer: Any, index: Any) -> Any:
        if not isinstance(buffer, BufferType):
            return None
        return buffer if isinstance(index, types.SliceType) else widened(buffer.dtype)

    return typer


@type_callable(operator.setitem)
def _type_setitem(context: Any) -> Callable[..., Any]:
    return lambda buffer, index, value: types.none if isinstance(buffer, BufferType) else None


@lower_builtin(operator.getitem, BufferType, types.Integer)
def _get_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = builder.load(element_pointer(context, builder, *args))
    return context.cast(builder, value, signature.args[0].dtype, signature.return_type)


@lower_builtin(operator.getitem, BufferType, types.SliceType)
def _get_slice(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    bounds = context.make_helper(builder, signature.args[1], args[1])
    size = builder.extract_value(args[0], 1)
    stop = builder.select(builder.icmp_signed("<", bounds.stop, size), bounds.stop, size)
    data = element_pointer(context, builder, args[0], bounds.start, 0)
    return cgutils.make_anonymous_struct(builder, [data, builder.sub(stop, bounds.start)])


@lower_builtin(operator.setitem, BufferType, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, element_pointer(context, builder, args[0], args[1]))
    return context.get_dummy_value()


def unaligned(context: Any, builder: Any, buffer: Any, index: Any, value_type: Any, n: int) -> Any:
    """Emit a pointer that sees the `n` elements from `buffer[index]` on as one `value_type`."""
    pointer = element_pointer(context, builder, buffer, index, n)
    return builder.bitcast(pointer, value_type.as_pointer())


@intrinsic(prefer_literal=True)
def local_longs(typing_context: Any, size: Any) -> Any:
    """A buffer on the stack. Loops of constant length over it unroll into registers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = cgutils.alloca_once(builder, ir.ArrayType(WORD, size.literal_value))
        data = builder.bitcast(array, WORD.as_pointer())
        return cgutils.make_anonymous_struct(builder, [data, WORD(size.literal_value)])

    return BufferType(types.int64)(size), emit


@intrinsic
def rarely(typing_context: Any, condition: Any) -> Any:
    """The condition, marked so that LLVM moves what depends on it out of the way."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bit = args[0].type
        kind = ir.FunctionType(bit, [bit, bit])
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [args[0], bit(0)])

    return types.boolean(types.boolean), emit


@intrinsic
def prefetch(typing_context: Any, buffer: Any, index: Any) -> Any:
    """Start fetching `buffer[index]` into the cache. It need not exist."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.gep(builder.extract_value(args[0], 0), [args[1]])
        # To be read, to be kept in all caches, as data.
        hint = [builder.bitcast(place, cgutils.voidptr_t), *map(ir.IntType(32), (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in hint])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), hint)
        return context.get_dummy_value()

    return types.none(buffer, types.int64), emit


@intrinsic
def as_ints(typing_context: Any, buffer: Any) -> Any:
    """The same memory as a buffer of int32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = builder.bitcast(builder.extract_value(args[0], 0), ir.IntType(32).as_pointer())
        size = builder.mul(builder.extract_value(args[0], 1), WORD(buffer.dtype.bitwidth // 32))
        return cgutils.make_anonymous_struct(builder, [data, size])

    return BufferType(types.int32)(buffer), emit
