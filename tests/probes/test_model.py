"""`--model`, on models that real releases of Paddle saved."""

import io
import json
import shutil
import struct
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compatcheck.base.errors import InputError
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.facts.records import encode
from compatcheck.formats import models
from compatcheck.probes.model import read_model
from tests.logs import explained, ids
from tests.support import LINUX, faults

SAVED = Path(__file__).parents[1] / "models"
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 198\n"
each_format = pytest.mark.parametrize("release", ["2.6.2", "3.3.1"])


def copy(release, tmp_path):
    return shutil.copytree(SAVED / release, tmp_path / "model", dirs_exist_ok=True)


def judged(folder, paddle):
    machine = {"os": LINUX, "paddle": {"version": paddle}, "model": encode(read_model(str(folder)))}
    return {name: level for name, level in faults(machine).items() if "model" in name}


@pytest.mark.parametrize(
    ("release", "facts"),
    [("2.6.2", ("pdmodel", None)), ("3.0.0", ("pir", 1)), ("3.3.1", ("pir", 4))],
)
@pytest.mark.parametrize("name", ["", "inference", "inference.pdiparams"])
def test_a_whole_model(release, facts, name):
    model = read_model(str(SAVED / release / name))
    assert model.path == str(SAVED / release / "inference")
    assert (model.format, model.pir_version) == facts
    assert (model.program, model.parameters) == ("whole", "whole")


def test_its_operators():
    assert " ".join(read_model(str(SAVED / "3.3.1")).operators) == (
        "add batch_norm_ conv2d data fetch full_int_array leaky_relu nearest_interp pool2d reshape"
    )


@pytest.mark.parametrize(
    ("release", "paddle", "found"),
    [
        ("2.6.2", "3.3.1", {}),
        ("3.0.0", "3.3.1", {}),
        ("3.3.1", "3.3.1", {}),
        ("3.0.0", "2.6.2", {"json-model-needs-paddle-3": "error"}),
        ("3.3.1", "2.6.2", {"json-model-needs-paddle-3": "error"}),
        ("3.3.1", "3.2.2", {"model-newer-than-paddle": "error"}),
    ],
)
def test_the_format_against_the_release(release, paddle, found):
    assert judged(SAVED / release, paddle) == found


@each_format
def test_every_cut_of_the_parameters_is_seen(release):
    data = (SAVED / release / "inference.pdiparams").read_bytes()
    states = [models.parameters_state(io.BytesIO(data[:end]), 6) for end in range(len(data) + 1)]
    assert states == ["cut"] * len(data) + ["whole"]


@each_format
@pytest.mark.parametrize(
    ("name", "change", "facts"),
    [
        ("*.pdiparams", lambda data: data[:32], ("whole", "cut")),  # after the first tensor
        ("*.pdiparams", lambda data: LFS, ("whole", "foreign")),
        ("*.pdiparams", None, ("whole", "missing")),
        ("*[nl]", lambda data: data[:1000], ("damaged", UNKNOWN)),
        ("*[nl]", lambda data: b"", ("damaged", UNKNOWN)),
        ("*[nl]", lambda data: LFS, ("damaged", UNKNOWN)),
        ("*[nl]", None, (UNKNOWN, UNKNOWN)),
    ],
)
def test_damage(release, name, change, facts, tmp_path):
    folder = copy(release, tmp_path)
    (file,) = folder.glob(name)
    file.write_bytes(change(file.read_bytes())) if change else file.unlink()
    model = read_model(str(folder))
    assert (model.program, model.parameters) == facts
    assert judged(folder, release) == {"model-incomplete": "error"}


@pytest.mark.parametrize(
    ("name", "flags", "tensors"),
    [("w", [1, 0, 1], 1), ("state", [0, 1, 0], 0), ("w", None, 1), ("a__non_persistable", None, 0)],
)
def test_only_persistable_parameters_are_in_the_file(name, flags, tensors):
    parameter = {"#": "p", "A": [0, 1, 1, name], **({"OA": flags} if flags else {})}
    program = {"base_code": {"version": 4}, "program": [parameter, parameter]}
    assert models.read_pir(json.dumps(program).encode()).tensors == tensors


def test_a_type_that_is_not_known_here_is_no_damage():
    tensor = struct.pack("<IQII", 0, 0, 0, 4) + bytes([8, 99, 16, 1])
    assert models.parameters_state(io.BytesIO(tensor), 1) is None


def test_both_formats_suit_either_paddle_and_a_configuration_is_no_program(tmp_path):
    folder = copy("2.6.2", tmp_path)
    (folder / "inference.json").write_text('{"threshold": 0.5}')
    assert read_model(str(folder)).format == "pdmodel"
    copy("3.0.0", tmp_path)
    assert (read_model(str(folder)).format, judged(folder, "2.6.2")) == ("both", {})


def test_of_several_models_the_damaged_one_is_reported(tmp_path):
    folder = copy("3.0.0", tmp_path)
    shutil.copy(folder / "inference.json", folder / "second.json")
    assert read_model(str(folder)).path == str(folder / "second")


def test_the_layout_before_paddle_2(tmp_path):
    shutil.copy(SAVED / "2.6.2/inference.pdmodel", tmp_path / "__model__")
    assert read_model(str(tmp_path))[2:6] == ("pdmodel", None, "whole", UNKNOWN)
    (tmp_path / "__params__").write_bytes(b"")
    assert read_model(str(tmp_path)).parameters == "cut"


def test_a_checkpoint_and_no_model(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match="no Paddle model here"):
            read_model(str(path))
    with pytest.raises(InputError, match="absent"):
        read_model(str(tmp_path / "absent/model"))
    (tmp_path / "best.pdparams").write_bytes(b"\x80")
    assert judged(tmp_path, "3.3.1") == {"model-not-exported": "warning"}


@given(st.binary(max_size=40))
def test_any_bytes_are_read_or_refused(data):
    assert models.parameters_state(io.BytesIO(bytes(16) + data), 2) != "whole" or len(data) > 20
    for read in (models.read_pir, models.read_pdmodel):
        with pytest.raises(ValueError):
            read(data + b"\x0a\xff")


def test_the_flag(command, tmp_path):
    folder = copy("3.3.1", tmp_path / "模型")
    (folder / "inference.pdiparams").unlink()
    report = command("--model", folder, "--format", "json").json
    assert report["environment"]["model"]["ascii_path"] is False
    assert "model-incomplete" in [one["id"] for one in report["findings"]]


@pytest.mark.parametrize(
    ("path", "is_cause"),
    [("C:\\Users\\张三/.paddleocr/whl", True), ("C:\\Users\\ann", False), ("/home/张三", False)],
)
def test_a_log_shows_a_path_that_windows_cannot_open(path, is_cause):
    log = f"RuntimeError: (NotFound) Cannot open file {path}/a.pdmodel, please confirm whether the file is normal. 求助"  # noqa: E501
    assert (ids(explained(log))[0] == "non-ascii-model-path") == is_cause
