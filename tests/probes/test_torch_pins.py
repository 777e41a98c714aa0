import platform

import pytest

from compatcheck.facts.environment import Environment, Paddle
from compatcheck.probes.host import Host
from compatcheck.probes.job.packages import Site
from compatcheck.probes.nvidia.torch_pins import with_torch_pins
from tests.binaries import interpreter_in
from tests.installs import add_distribution


@pytest.mark.parametrize("pip_cuda", [True, False])
def test_torchs_pins_are_read_beside_a_wheel_that_takes_the_same_packages(tmp_path, pip_cuda):
    pin = "nvidia-nccl-cu12==2.27.3"
    requires = ["sympy", f'{pin}; platform_system == "{platform.system()}"']
    add_distribution(tmp_path / "site", "torch", "2.8.0", requires=requires)
    add_distribution(tmp_path / "site", "nvidia-nccl-cu12", "2.25.1")
    python, before = interpreter_in(tmp_path), Environment(paddle=Paddle(pip_cuda=pip_cuda))
    after = with_torch_pins(before, Site(python), Host("Linux", {}, tmp_path), python)
    packages = {"torch": "2.8.0", "nvidia-nccl-cu12": "2.25.1"}
    read = before._replace(requirements={"torch": (pin,)}, packages=packages)
    assert after == (read if pip_cuda else before)
