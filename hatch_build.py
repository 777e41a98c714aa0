"""Adds the compiled matrix to a wheel. An editable install reads the TOML instead."""

import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileMatrix(BuildHookInterface):
    def initialize(self, version, build_data):
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        sys.path.insert(0, self.root)
        sys.dont_write_bytecode = True
        from compatcheck.matrix.built_in import COMPILED
        from compatcheck.matrix.compiling import compile_matrix

        compiled = Path(self._scratch.name, COMPILED)
        compiled.write_bytes(compile_matrix())
        build_data["force_include"][str(compiled)] = f"compatcheck/matrices/{COMPILED}"

    def finalize(self, version, build_data, artifact_path):
        self._scratch.cleanup()
