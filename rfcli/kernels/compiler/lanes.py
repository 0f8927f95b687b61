"""The instructions for the functions of `runtime.lanes`, and for operators on lanes."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from rfcli.kernels.compiler.memory import WORD, BufferType, element_pointer, unaligned, widened
from rfcli.kernels.compiler.operations import define, operation
from rfcli.kernels.runtime import lanes as declared

_INT = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype} x {count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _shuffle(builder: Any, first: Any, second: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(order))(list(order)))


def _assemble(builder: Any, values: Sequence[Any]) -> Any:
    vector = ir.VectorType(values[0].type, len(values))(ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, _INT(lane))
    return vector


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    single = _assemble(builder, [context.cast(builder, value, given, lanes.dtype)])
    return _shuffle(builder, single, single, [0] * lanes.count)


def _lanes_among(*operands: Any) -> LanesType:
    return next(operand for operand in operands if isinstance(operand, LanesType))


def _mask_for(*operands: Any) -> LanesType:
    return LanesType(types.boolean, _lanes_among(*operands).count)


def _is_float(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def _define_binary(function: Any, result: Any, combine: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, left: Any, right: Any) -> Any:
        lanes = _lanes_among(*signature.args)
        left = _spread(context, builder, left, signature.args[0], lanes)
        return combine(builder, left, _spread(context, builder, right, signature.args[1], lanes))

    for match in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        define(function, result, emit, *match)


def _arithmetic(on_floats: str, on_ints: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, on_floats if _is_float(a) else on_ints)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    def compare(builder: Any, a: Any, b: Any) -> Any:
        if _is_float(a):
            return builder.fcmp_ordered(symbol, a, b)
        is_bytes = a.type.element.width == 8
        return (builder.icmp_unsigned if is_bytes else builder.icmp_signed)(symbol, a, b)

    return compare


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(_comparison(symbol)(builder, a, b), a, b)


_add = _arithmetic("fadd", "add")
for _function, _combine in {
    operator.add: _add,
    operator.iadd: _add,
    operator.sub: _arithmetic("fsub", "sub"),
    operator.mul: _arithmetic("fmul", "mul"),
    operator.truediv: ir.IRBuilder.fdiv,
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.lshr,
    declared.smaller: _extreme("<"),
    declared.larger: _extreme(">"),
}.items():
    _define_binary(_function, _lanes_among, _combine)
for _symbol, _name in {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq"}.items():
    _define_binary(getattr(operator, _name), _mask_for, _comparison(_symbol))


def _define_llvm_call(function: Any, name: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
        kind = ir.FunctionType(lanes.type, [lanes.type])
        symbol = f"llvm.{name}.v{lanes.type.count}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, symbol), [lanes])

    define(function, _lanes_among, emit, LanesType)


_define_llvm_call(abs, "fabs")
_define_llvm_call(math.sqrt, "sqrt")
_define_llvm_call(math.floor, "floor")


def _define_fold(function: Any, combine: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
        while (half := lanes.type.count // 2) > 0:
            low = _shuffle(builder, lanes, lanes, range(half))
            lanes = combine(builder, low, _shuffle(builder, lanes, lanes, range(half, 2 * half)))
        value = builder.extract_element(lanes, _INT(0))
        return context.cast(builder, value, signature.args[0].dtype, signature.return_type)

    define(function, lambda lanes: widened(lanes.dtype), emit, LanesType)


_define_fold(declared.lane_sum, _add)
_define_fold(declared.lane_min, _extreme("<"))
_define_fold(declared.lane_max, _extreme(">"))

_Count = types.IntegerLiteral


def _lanes_of(buffer: Any, *others: Any) -> LanesType:
    return LanesType(buffer.dtype, others[-1].literal_value)


@operation(declared.load, _lanes_of, BufferType, types.Integer, _Count)
def _emit_load(
    context: Any, builder: Any, signature: Any, buffer: Any, index: Any, count: Any
) -> Any:
    vector = context.get_value_type(signature.return_type)
    return builder.load(unaligned(context, builder, buffer, index, vector, vector.count), align=1)


@operation(declared.store, lambda *_: types.none, BufferType, types.Integer, LanesType)
def _emit_store(
    context: Any, builder: Any, signature: Any, buffer: Any, index: Any, lanes: Any
) -> Any:
    if signature.args[0].dtype != signature.args[2].dtype:
        raise TypeError(f"cannot store {signature.args[2]} in {signature.args[0]}")
    pointer = unaligned(context, builder, buffer, index, lanes.type, lanes.type.count)
    builder.store(lanes, pointer, align=1)
    return context.get_dummy_value()


def _indices(context: Any, builder: Any, signature: Any, indices: Any, start: Any) -> list[Any]:
    # One load each: taking a vector apart would be slower.
    places = [builder.add(start, WORD(lane)) for lane in range(signature.return_type.count)]
    pointers = [element_pointer(context, builder, indices, place) for place in places]
    return [builder.zext(builder.load(pointer), WORD) for pointer in pointers]


@operation(declared.take, _lanes_of, BufferType, BufferType, types.Integer, _Count)
def _emit_take(
    context: Any, builder: Any, signature: Any, buffer: Any, indices: Any, start: Any, count: Any
) -> Any:
    places = _indices(context, builder, signature, indices, start)
    pointers = [element_pointer(context, builder, buffer, place) for place in places]
    return _assemble(builder, [builder.load(pointer) for pointer in pointers])


@operation(
    declared.take_words,
    lambda *given: LanesType(types.int32, given[-1].literal_value),
    *(BufferType, types.Integer, BufferType, types.Integer, _Count),
)
def _emit_take_words(
    context: Any,
    builder: Any,
    signature: Any,
    data: Any,
    stride: Any,
    indices: Any,
    start: Any,
    count: Any,
) -> Any:
    places = [builder.mul(i, stride) for i in _indices(context, builder, signature, indices, start)]
    pointers = [unaligned(context, builder, data, place, _INT, 4) for place in places]
    return _assemble(builder, [builder.load(pointer, align=1) for pointer in pointers])


def _define_repeat(function: Any, dtype: Any) -> None:
    def emit(context: Any, builder: Any, signature: Any, value: Any, count: Any) -> Any:
        return _spread(context, builder, value, signature.args[0], signature.return_type)

    define(function, lambda _, n: LanesType(dtype, n.literal_value), emit, types.Number, _Count)


_define_repeat(declared.floats, types.float64)
_define_repeat(declared.ints, types.int32)
_define_repeat(declared.longs, types.int64)


@operation(declared.four_floats, lambda *_: LanesType(types.float64, 4), *[types.Float] * 4)
def _emit_four_floats(context: Any, builder: Any, signature: Any, *values: Any) -> Any:
    return _assemble(builder, values)


@operation(declared.lane_numbers, lambda count: LanesType(types.int32, count.literal_value), _Count)
def _emit_lane_numbers(context: Any, builder: Any, signature: Any, count: Any) -> Any:
    lanes = signature.return_type
    return context.get_value_type(lanes)(list(range(lanes.count)))


@operation(declared.to_floats, lambda lanes: LanesType(types.float64, lanes.count), LanesType)
def _emit_to_floats(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    vector = context.get_value_type(signature.return_type)
    if lanes.type == vector:
        return lanes
    if _is_float(lanes):
        return builder.fpext(lanes, vector)
    if lanes.type.element.width < 64:
        return builder.sitofp(lanes, vector)
    # Without AVX-512, LLVM converts signed int64 lane by lane, but unsigned ones all at once.
    is_negative = builder.icmp_signed("<", lanes, lanes.type(None))
    sizes = builder.uitofp(
        builder.select(is_negative, builder.sub(lanes.type(None), lanes), lanes), vector
    )
    signs = builder.and_(lanes, lanes.type([WORD(-(2**63))] * vector.count))
    return builder.bitcast(builder.or_(builder.bitcast(sizes, lanes.type), signs), vector)


@operation(declared.to_ints, lambda lanes: LanesType(types.int32, lanes.count), LanesType)
def _emit_to_ints(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    vector = context.get_value_type(signature.return_type)
    return builder.fptosi(lanes, vector) if _is_float(lanes) else builder.zext(lanes, vector)


@operation(declared.to_bytes, lambda lanes: LanesType(types.uint8, lanes.count), LanesType)
def _emit_to_bytes(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    return builder.trunc(lanes, context.get_value_type(signature.return_type))


@operation(declared.to_longs, lambda lanes: LanesType(types.int64, lanes.count), LanesType)
def _emit_to_longs(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    return builder.fptosi(lanes, context.get_value_type(signature.return_type))


@operation(declared.bits_as_floats, lambda lanes: LanesType(types.float64, lanes.count), LanesType)
def _emit_bits_as_floats(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    return builder.bitcast(lanes, context.get_value_type(signature.return_type))


def _chosen_type(mask: LanesType, yes: Any, no: Any) -> LanesType:
    if isinstance(yes, LanesType) or isinstance(no, LanesType):
        return _lanes_among(yes, no)
    return LanesType(types.float64 if isinstance(yes, types.Float) else types.int32, mask.count)


@operation(declared.where, _chosen_type, LanesType, types.Type, types.Type)
def _emit_where(context: Any, builder: Any, signature: Any, mask: Any, yes: Any, no: Any) -> Any:
    lanes = signature.return_type
    yes = _spread(context, builder, yes, signature.args[1], lanes)
    return builder.select(mask, yes, _spread(context, builder, no, signature.args[2], lanes))


@operation(declared.mask_bits, lambda _: types.int64, LanesType)
def _emit_mask_bits(context: Any, builder: Any, signature: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), WORD)


@operation(declared.mask_count, lambda _: types.int64, LanesType)
def _emit_mask_count(context: Any, builder: Any, signature: Any, mask: Any) -> Any:
    return builder.ctpop(_emit_mask_bits(context, builder, signature, mask))


@operation(declared.permute, _lanes_among, LanesType, LanesType)
def _emit_permute(context: Any, builder: Any, signature: Any, lanes: Any, order: Any) -> Any:
    sources = [builder.extract_element(order, _INT(lane)) for lane in range(order.type.count)]
    return _assemble(builder, [builder.extract_element(lanes, source) for source in sources])


@operation(declared.running_sum, _lanes_among, LanesType)
def _emit_running_sum(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    count, step = lanes.type.count, 1
    while step < count:
        order = [lane - step if lane >= step else count for lane in range(count)]
        lanes = _add(builder, lanes, _shuffle(builder, lanes, lanes.type(None), order))
        step *= 2
    return lanes


@operation(declared.repeat_last, _lanes_among, LanesType)
def _emit_repeat_last(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    return _shuffle(builder, lanes, lanes, [lanes.type.count - 1] * lanes.type.count)


@operation(
    declared.every,
    lambda lanes, _, step: LanesType(lanes.dtype, lanes.count // step.literal_value),
    *(LanesType, _Count, _Count),
)
def _emit_every(
    context: Any, builder: Any, signature: Any, lanes: Any, first: Any, step: Any
) -> Any:
    start, stride = (given.literal_value for given in signature.args[1:])
    return _shuffle(builder, lanes, lanes, range(start, lanes.type.count, stride))


@operation(
    declared.interleave,
    lambda first, _: LanesType(first.dtype, 2 * first.count),
    LanesType,
    LanesType,
)
def _emit_interleave(context: Any, builder: Any, signature: Any, first: Any, second: Any) -> Any:
    count = first.type.count
    return _shuffle(builder, first, second, [i // 2 + i % 2 * count for i in range(2 * count)])
