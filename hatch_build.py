"""Compile every kernel into the wheel. An editable install compiles them at their first use."""

import sys
import sysconfig
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        from rfcli.kernels.runtime.building import compile_all
        from rfcli.kernels.runtime.targets import shipped_targets

        self._folder = tempfile.TemporaryDirectory()  # removed when the build ends
        compile_all(Path(self._folder.name), shipped_targets())
        build_data["force_include"][self._folder.name] = "rfcli/kernels/compiled"
        # The code calls no Python, so it suits every version, but only this kind of machine.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
