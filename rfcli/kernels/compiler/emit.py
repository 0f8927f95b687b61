"""Print a module's kernels as JSON: for each target, an object file in base 64.

`runtime.building` calls `main` in a process of its own.
"""

import base64
import functools
import importlib
import json
from typing import Any

import llvmlite.binding as llvm
import numba

from rfcli.kernels.compiler import lanes, primitives  # noqa: F401  (they teach Numba)
from rfcli.kernels.compiler.memory import kernel_type
from rfcli.kernels.runtime import jit
from rfcli.kernels.runtime.targets import Target

_OPTIONS: dict[str, Any] = {"error_model": "numpy"}
# Left unset, `forceinline` would be inherited from the first caller.
_HELPER_OPTIONS: dict[jit.Role, dict[str, Any]] = {
    "helper": {"no_cpython_wrapper": True, "forceinline": False},
    "inline": {"no_cpython_wrapper": True, "forceinline": True},
    "spliced": {"inline": "always"},
}
# All that a kernel may call. Every process has these, from the C library.
_C_FUNCTIONS = {"exp", "exp2", "frexp", "ldexp", "log", "nextafter", "pow", "sqrt", "sched_yield"}
_ON_WINDOWS = {"sched_yield": "SwitchToThread"}


def _as_helper(function: Any, role: jit.Role) -> Any:
    return numba.njit(no_cfunc_wrapper=True, **_HELPER_OPTIONS[role], **_OPTIONS)(function)


def _result_type(hint: Any) -> Any:
    if hint is None:
        return numba.types.void
    if hint in (int, bool):
        return numba.types.int64
    return numba.types.UniTuple(numba.types.int64, len(hint.__args__))


def _kernel_module(function: Any) -> Any:
    """LLVM's code for one kernel, with one symbol: its name."""
    *hints, result = function.__annotations__.values()
    compiled = numba.cfunc(_result_type(result)(*map(kernel_type, hints)), **_OPTIONS)(function)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    # The C wrapper would print errors through Python. The function that it wraps returns a status.
    entry = compiled.native_name.removeprefix("cfunc.")
    for value in *module.functions, *module.global_variables:
        if value.name == entry:
            value.name = function.__name__
        elif not (value.is_declaration or value.name.startswith("llvm.")):
            value.linkage = "internal"
    return module


def _object_file(code: str, target: Target) -> bytes:
    machine, module = target.machine(), llvm.parse_assembly(code)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_strip_dead_prototype_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    for value in *module.functions, *module.global_variables:
        if value.is_declaration and not value.name.startswith("llvm."):
            name = value.name.removeprefix("numba_")  # Numba only forwards those to the C library
            if name not in _C_FUNCTIONS:  # loading it would end the process
                raise TypeError(f"a kernel needs {value.name}, which only Numba or Python has")
            value.name = _ON_WINDOWS.get(name, name) if "windows" in target.triple else name
    return bytes(machine.emit_object(module))


def _linked(first: Any, second: Any) -> Any:
    first.link_in(second)
    return first


def main(name: str, *targets: str) -> None:
    jit.compile_helper = _as_helper
    importlib.import_module(name)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    kernels = [function for function in jit.KERNELS if function.__module__ == name]
    code = str(functools.reduce(_linked, map(_kernel_module, kernels)))
    files = (_object_file(code, Target.parse(target)) for target in targets)
    print(json.dumps([base64.b64encode(file).decode() for file in files]))
