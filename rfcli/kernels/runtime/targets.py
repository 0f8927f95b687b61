"""The kinds of machine that kernels are compiled for. Code never depends on one model of CPU."""

import functools
from typing import Any, NamedTuple

import llvmlite.binding as llvm

_V2 = "cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"
_V3 = *_V2, "avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"
_V4 = *_V3, "avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"
# The levels of x86-64, the best first, and the features that each may use.
_X86_LEVELS = {"x86-64-v4": _V4, "x86-64-v3": _V3, "x86-64-v2": _V2, "x86-64": ()}
_SHIPPED_X86_LEVELS = "x86-64-v3", "x86-64-v4"


class Target(NamedTuple):
    triple: str  # the architecture and the system
    cpu: str

    def __str__(self) -> str:
        return f"{self.triple}+{self.cpu}"

    @staticmethod
    def parse(text: str) -> Target:
        return Target(*text.split("+"))

    def machine(self) -> Any:
        """With the settings under which Numba's own code is loaded."""
        reloc = "static" if self.triple.startswith("x86") else "default"
        return llvm.Target.from_triple(self.triple).create_target_machine(
            cpu=self.cpu, opt=3, reloc=reloc, codemodel="jitdefault", jit=True
        )


def _own_triple() -> str:
    """Without the system's version, which macOS adds."""
    return str(llvm.get_process_triple().rstrip("0123456789."))


def levels_for(features: dict[str, bool]) -> list[str]:
    return [level for level, used in _X86_LEVELS.items() if all(map(features.get, used))]


@functools.cache
def usable_targets() -> list[Target]:
    """Those whose code this machine can run, the best first."""
    triple = _own_triple()
    cpus = levels_for(llvm.get_host_cpu_features()) if triple.startswith("x86_64") else ["generic"]
    return [Target(triple, cpu) for cpu in cpus]


def has_avx512() -> bool:
    return usable_targets()[0].cpu == "x86-64-v4"


def shipped_targets() -> list[Target]:
    """Those of a wheel that is built on this machine, the plainest first."""
    triple = _own_triple()
    cpus = _SHIPPED_X86_LEVELS if triple.startswith("x86_64") else ["generic"]
    return [Target(triple, cpu) for cpu in cpus]
