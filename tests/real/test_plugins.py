"""Real Paddle as the judge of whether a device plug-in stops the import."""

import json
import subprocess

import pytest

from tests.installs import add_distribution
from tests.probes.test_native_core_linux import library
from tests.real import lab
from tests.support import clean_variables, run_command

pytestmark = pytest.mark.real


@pytest.mark.parametrize("reachable", [True, False])
def test_a_plugin_whose_runtime_is_off_the_path(tmp_path, reachable):
    python = lab.cpu_331() / "bin/python"
    (own,) = lab.cpu_331().glob("lib/*/site-packages/paddle/libs/libcommon.so")
    runtime = library(tmp_path / "neuware/lib64/libmluops.so.1")
    link_own = (f"-L{own.parent}", "-lcommon")
    plugin = library(tmp_path / "plugins/libpaddle-custom-mlu.so", runtime, *link_own)
    add_distribution(tmp_path / "site", "paddle-custom-mlu", "3.3.0")
    variables = {
        "PYTHONPATH": str(tmp_path / "site"),
        "CUSTOM_DEVICE_ROOT": str(plugin.parent),
        "NEUWARE_HOME": str(tmp_path / "neuware"),
        "LD_LIBRARY_PATH": str(runtime.parent) if reachable else "",
    }

    def imports(*first):
        line = "; ".join([*first, f"{python} -c 'import paddle'"])
        return subprocess.run(line, shell=True, env=clean_variables(**variables)).returncode == 0

    checked = run_command("--python", python, "--device", "cpu", "--format", "json", **variables)
    errors = [one for one in json.loads(checked.out)["findings"] if one["severity"] == "error"]
    assert imports() == reachable
    assert [one["id"] for one in errors] == ([] if reachable else ["accelerator-library-missing"])
    assert all(imports(*one["fix"]["commands"]) for one in errors)
