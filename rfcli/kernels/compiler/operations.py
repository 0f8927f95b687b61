"""Give Numba the instructions for a function that kernels call."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin


def define(
    function: Any, result: Callable[..., Any], emit: Callable[..., Any], *match: Any
) -> None:
    """Teach Numba that `function`, on arguments like `match`, gives `result` by `emit`."""

    class Template(AbstractTemplate):
        key = function
        prefer_literal = True

        def generic(self, args: Any, keywords: Any) -> Any:
            if len(args) == len(match) and all(map(isinstance, args, match, strict=True)):
                return result(*args)(*args)
            return None

    infer_global(function, types.Function(Template))
    lower_builtin(function, *match)(
        lambda context, builder, signature, args: emit(context, builder, signature, *args)
    )


def operation(
    function: Any, result: Callable[..., Any], *match: Any
) -> Callable[[Callable[..., Any]], Any]:
    """As `define`, for decorating the function that emits the instructions.

    That takes the context, the builder and the signature, and then the kernel's arguments.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        define(function, result, emit, *match)
        return emit

    return decorate
