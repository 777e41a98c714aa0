import pytest

from compatcheck.base.versions import Fit, fit


@pytest.mark.parametrize(
    ("version", "specifier", "expected"),
    [
        ("2.6.1.post120", "==2.6.1", Fit.YES),
        ("3.0.0b2", ">=3.0.0", Fit.YES),
        ("3.0.0.dev20250717", "<3", Fit.NO),
        ("3.0.0b1", ">=3.0.0b2", Fit.NO),
        ("2.6.0+cu126", "==2.6.0", Fit.YES),
        ("0.0.0", "<2.4", Fit.UNKNOWN),
        ("0.0.0.dev0", "<2.4", Fit.UNKNOWN),
        ("1.5", "<1.5.2", Fit.PARTLY),
        ("1.5", "==1.5.1", Fit.PARTLY),
        ("1.5", "<1.6", Fit.YES),
        ("1.5", ">=1.6", Fit.NO),
        ("3.10", ">=3.9", Fit.YES),
        ("develop", ">=1", Fit.UNKNOWN),
        pytest.param("9" * 5000, ">=1", Fit.UNKNOWN, id="huge"),
    ],
)
def test_fit(version, specifier, expected):
    assert fit(version, specifier) is expected
