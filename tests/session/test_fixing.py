"""`compatcheck fix` on a small venv. A stand-in takes pip's calls; tests/real has real tools."""

import io
import json
import shutil
import sys
import sysconfig
import threading
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from compatcheck.probes import inventory
from compatcheck.probes.host import Host
from compatcheck.probes.interpreter import ask
from compatcheck.session.fixing import record
from compatcheck.session.fixing.workplace import Workplace
from tests.installs import add_dependencies, add_distribution, add_paddle
from tests.support import MATRIX

INDEX = {
    "a": ["1.0", "2.0", "3.0"],
    "b": ["1.0", "2.0"],
    "user": ["1.0", "2.0"],
    "paddledet": ["2.6.0"],
}
FAULT = """
[[fault]]
id = "site-{name}"
area = "package"
basis = "measured"
message = {{ en = "It fails.", zh = "会失败。" }}
fix = {{ en = "Change it.", zh = "请修改。" }}
cure = {{ {cure} }}
sources = ["https://wiki.example/"]
cases = [{{ severity = "{severity}", when = {{ {when} }} }}]
"""
current_python = pytest.mark.skipif(
    sys.version_info < (3, 9), reason="Python 3.8 has neither NumPy 2 nor Paddle 3.2"
)


class Lab:
    def __init__(self, folder, command):
        self.prefix, self.matrix, self._command = folder / "env", folder / "matrix", command
        venv.create(self.prefix, symlinks=sys.platform != "win32")
        paths = {"base": str(self.prefix), "platbase": str(self.prefix)}
        scheme = "nt" if sys.platform == "win32" else "posix_prefix"
        self.site = Path(sysconfig.get_path("purelib", scheme, paths))
        self.matrix.mkdir()
        add_paddle(self.site)
        add_dependencies(self.site)
        for name, version in (("pip", "24.0"), ("a", "3.0"), ("b", "2.0")):
            self.put(name, version)
        self.calls, self.before_call = [], lambda words: None
        self.fault("a", '"packages.a" = ">=3"', 'install = ["a<3"]')

    def fault(self, name, when, cure="", severity="error"):
        text = FAULT.format(name=name, when=when, cure=cure, severity=severity)
        (self.matrix / f"{name}.toml").write_text(text, encoding="utf-8")

    def put(self, name, version, requires=()):
        self.drop(name)
        add_distribution(self.site, name, version, {f"{name}/__init__.py": version}, requires)

    def drop(self, name):
        for path in [*self.site.glob(f"{name}-*.dist-info"), *self.site.glob(name)]:
            shutil.rmtree(path)

    def pip(self, call):
        """False where pip would fail."""
        verb, *words = call[3:]
        self.calls.append(" ".join(call[3:]))
        if self.before_call([verb, *words]) is False:
            return False
        for pin in (Requirement(one) for one in words if one[0].isalpha() and "/" not in one):
            if verb == "uninstall":
                self.drop(pin.name)
            elif verb == "install" and pin.name in INDEX:
                self.put(pin.name, max(pin.specifier.filter(INDEX[pin.name])))
        return True

    def names(self):
        return sorted(one.name for one in self.site.iterdir())

    def has(self, name):
        return next((one.stem.split("-")[1] for one in self.site.glob(f"{name}-*")), None)

    def fix(self, *flags):
        where = ("--python", self.prefix, "--matrix", self.matrix)
        return self._command("fix", *where, "--format", "json", *flags)

    def ending(self, *flags):
        outcome = self.fix(*flags)
        return outcome.code, outcome.json["fix"]["ending"]


@pytest.fixture
def lab(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    made = Lab(tmp_path, command)
    monkeypatch.setattr(Workplace, "_run", lambda place, call, line: made.pip(call))
    return made


@current_python
def test_it_fixes_in_rounds_and_undoes(lab):
    before = lab.names()
    lab.before_call = lambda words: lab.put("user", "2.0") if words[1] == "a<3" else None
    lab.fault("brought", '"packages.user" = ">=2"', 'install = ["user<2"], import_first = ["zlib"]')
    assert lab.ending("--yes") == (0, "clean")
    assert lab.calls == ["install a<3 numpy<2", "install user<2 numpy<2"]
    assert (lab.site / "import_zlib_first.pth").read_text() == "import zlib\n"
    assert lab.ending("--yes") == (0, "clean")  # and the record stays
    assert lab.ending("--undo") == (0, "not-applied")
    assert lab.ending("--undo", "--yes") == (1, "restored")
    assert lab.names() == before
    assert (lab.fix("--undo", "--yes").code, len(lab.calls)) == (2, 4)


@pytest.mark.parametrize("flags", [(), ("--dry-run",)])
@current_python
def test_without_a_terminal_or_in_a_dry_run_nothing_is_written(lab, flags):
    outcome = lab.fix(*flags)
    assert (outcome.code, lab.calls) == (1, [])
    assert outcome.json["fix"]["planned"]["commands"][0].endswith('install "a<3" "numpy<2"')
    assert not (lab.prefix / ".compatcheck").exists()


@pytest.mark.parametrize(("answer", "version"), [("Y\n", "2.0"), ("\n", "3.0"), ("", "3.0")])
def test_at_a_terminal_it_asks(lab, monkeypatch, answer, version):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})
    monkeypatch.setattr("sys.stdin", terminal(answer))
    said = lab.fix().err
    assert said.index("[site-a]") < said.index('"a<3"') < said.index("[y/N]")
    assert lab.has("a") == version


def test_steps_outside_the_environment_and_on_the_user_s_own_code_stay_printed(lab):
    (lab.site / "a-3.0.dist-info/direct_url.json").write_text('{"dir_info": {"editable": true}}')
    lab.fault("root", '"packages.b" = ">=2"', 'apt = ["libgl1"], set = { X = "1" }')
    assert (lab.ending("--yes"), lab.calls) == ((1, "stuck"), [])


@current_python
def test_a_failed_install_is_put_back_and_tried_without_its_precautions(lab):
    def fail_with_guard(words):
        if "numpy<2" in words:
            lab.drop("b")
            return False
        return None

    lab.before_call = fail_with_guard
    assert lab.ending("--yes") == (0, "clean")
    assert lab.calls[1:] == ["install --force-reinstall --no-deps b==2.0", "install a<3"]


@current_python
def test_a_suite_whose_requirements_cannot_be_met_is_tried_without_them(lab):
    lab.fault("a", '"packages.a" = ">=3"', 'install = ["a<3", "paddledet==2.6.0"]')
    lab.before_call = lambda words: "paddledet==2.6.0" not in words or "--no-deps" in words
    lab.fix("--yes")
    assert lab.calls[2] == "install --force-reinstall --no-deps paddledet==2.6.0"
    assert lab.has("a") == "2.0"


@current_python
def test_a_package_that_no_finding_names_is_left_out_if_it_cannot_be_installed(lab):
    lab.fault("a", '"packages.a" = ">=3"', 'install = ["a<3", "unbuildable"]')
    lab.before_call = lambda words: "unbuildable" not in words
    assert lab.ending("--yes") == (0, "clean")
    assert lab.calls[-1] == "install a<3"


@current_python
def test_with_no_network_paddle_is_not_removed(lab):
    (lab.site / "paddle/libs/libphi.so").unlink()
    lab.before_call, before = lambda words: False, lab.names()
    assert lab.ending("--yes") == (1, "failed")
    assert lab.calls[0].startswith("download")
    assert not [one for one in lab.calls if one.startswith("uninstall")]
    assert lab.names() == before
    assert not (lab.prefix / ".compatcheck/undo.json").exists()


def test_a_change_that_breaks_a_working_install_is_taken_back(lab):
    lab.fault("a", '"packages.a" = ">=3"', 'install = ["a<3"]', "warning")
    lab.fault("unforeseen", '"packages.user" = "present"')
    lab.before_call = lambda words: lab.put("user", "2.0") if words[1] == "a<3" else None
    assert lab.ending("--yes") == (0, "taken-back")
    assert (lab.has("a"), lab.has("user")) == ("3.0", None)


@current_python
def test_a_warning_s_cure_that_brings_an_error_gives_way_to_the_error_s(lab):
    lab.fault("b", '"packages.b" = ">=2"', 'install = ["b<2"]', "warning")
    lab.fault("unforeseen", '"packages.user" = "present"')
    lab.before_call = lambda words: lab.put("user", "2.0") if "b<2" in words else None
    assert lab.ending("--yes") == (0, "taken-back")
    assert (lab.has("a"), lab.has("b"), lab.has("user")) == ("2.0", "2.0", None)


@current_python
def test_a_package_that_needs_the_newer_version_moves_too(lab):
    lab.put("user", "2.0", requires=["a>=3"])
    lab.put("b", "2.0", requires=["a>=9"])  # unmet before, and harmless
    lab.fix("--yes")
    assert lab.calls == ["install a<3 numpy<2", "install user a==2.0"]


def test_an_install_that_was_cut_short_is_undone(lab):
    def die(words):
        (lab.site / "a").rename(lab.site / "~")
        (lab.site / "a-3.0.dist-info").rename(lab.site / "~-3.0.dist-info")
        (lab.site / "a-2.0.dist-info").mkdir()
        (lab.site / "orphan").mkdir()
        (lab.site / "b/__init__.py").unlink()
        raise KeyboardInterrupt

    before, lab.before_call = lab.names(), die
    outcome = lab.fix("--yes")
    assert (outcome.code, "fix --undo" in outcome.err) == (130, True)
    lab.before_call = lambda words: False
    assert lab.ending("--undo", "--yes") == (1, "not-restored")
    lab.before_call = lambda words: None
    assert lab.ending("--undo", "--yes") == (1, "restored")
    assert lab.names() == before
    assert all(
        map(inventory.is_whole, inventory.distributions(ask(Host.here(), lab.prefix)).values())
    )


def test_a_record_that_was_tampered_with_gives_pip_no_option(lab):
    lab.fix("--yes")
    path = lab.prefix / ".compatcheck/undo.json"
    data = json.loads(path.read_text())
    data["packages"]["--index-url=https://x"] = data["packages"]["b.whl"] = data["packages"]["a"]
    path.write_text(json.dumps(data).replace('"b.whl"', '"./b"'))
    lab.fix("--undo", "--yes")
    assert lab.calls[1:] == ["install --force-reinstall --no-deps a==3.0"]
    path.write_text("{")
    assert "damaged" in lab.fix("--undo", "--yes").err


def test_a_second_run_waits_for_the_first(lab):
    host, said = Host.here(), []
    first, second = (Workplace(host, ask(host, lab.prefix), MATRIX, said.append) for _ in range(2))
    first.lock()
    waiting = threading.Thread(target=second.lock)
    waiting.start()
    waiting.join(0.5)
    assert waiting.is_alive()
    first.release()
    waiting.join(30)
    second.release()
    assert (waiting.is_alive(), len(said)) == (False, 1)


def test_a_system_python_is_refused(lab, monkeypatch):
    monkeypatch.setattr("compatcheck.probes.installer._tool", lambda *facts: "venv")
    assert (lab.ending("--yes"), lab.calls) == ((1, "refused"), [])


@pytest.mark.parametrize(
    "line",
    [
        'url = "https://me:S3/CRET@host/simple"',
        'url = "https://host/a.whl?sig=S3CRET"',
        'url = "https://host/t/S3CRET/simple"',
        'api-token = "S3CRET"',
    ],
)
def test_a_project_s_secrets_stay_out_of_the_record_and_come_back(line):
    before = f'name = "tokenizers"\r\n{line}\r\nnumpy = "2"\r\n'
    kept = record.without_secrets(before)
    assert "CRET" not in kept
    assert "tokenizers" in kept
    assert record.with_secrets(kept, f'numpy = "1"\r\n{line}\r\n') == before
    assert record.with_secrets(kept, 'numpy = "1"\r\n') is None
