"""Numba's types for the buffers and structs of `runtime.memory`."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils, config
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    lower_builtin,
    models,
    register_model,
    type_callable,
)

from rfcli.kernels.runtime.memory import ELEMENT_TYPES, Struct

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


@functools.cache
def kernel_type(annotation: Any) -> Any:
    """The Numba type of a struct field or kernel argument that has this annotation."""
    if annotation in ELEMENT_TYPES:
        return BufferType(from_dtype(ELEMENT_TYPES[annotation]))
    if issubclass(annotation, Struct):
        fields = {name: kernel_type(hint) for name, hint in annotation.__annotations__.items()}
        return StructType(annotation.__name__, fields)
    return {int: types.int64, bool: types.int64, float: types.float64}[annotation]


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
            context.call_conv.return_user_exc(builder, IndexError)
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
