"""The preflight under real gevent, gunicorn, PyInstaller and zipapp, and on odd machines."""

import json
import os
import shutil
import subprocess
import time

import pytest

from tests import standins
from tests.installs import add_dependencies, add_distribution
from tests.real import lab, wheel
from tests.real.overlay import site_packages
from tests.support import clean_variables

pytestmark = pytest.mark.real
resource = pytest.importorskip("resource")

MISSING = "ERROR [paddle-missing]"
JOB = "import compatcheck.preflight; print('job')"
COUNTED = "open('starts', 'a').write('x')\nimport compatcheck.preflight\nprint('job')\n"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    tools = ("gevent>=25.9", "eventlet", "gunicorn", "pyinstaller")
    return wheel.install(tmp_path_factory.mktemp("venv"), *tools)


@pytest.fixture
def run(tmp_path):
    def run(*argv, **variables):
        variables = clean_variables(**variables)
        return subprocess.run(
            argv, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300
        )

    return run


@pytest.fixture(scope="module")
def one_gpu(tmp_path_factory):
    return standins.Machine().variables(standins.build(tmp_path_factory.mktemp("libraries")))


@pytest.mark.parametrize("mode", ["", "strict"])
def test_under_gevent_nothing_hangs_and_no_greenlet_runs_twice(run, python, mode):
    code = """
from gevent import monkey, spawn; monkey.patch_all()
import os, compatcheck
greenlet = spawn(os.write, 1, b"greenlet ")
os.register_at_fork(before=lambda: os.write(1, b"forked "))
try:
    import compatcheck.preflight
except compatcheck.IncompatibleEnvironment:
    pass
status = compatcheck.check().status
greenlet.join()
print(status)
"""
    finished = run(python, "-c", code, COMPATCHECK=mode)
    assert (finished.stdout, finished.stderr.count(MISSING)) == ("greenlet error\n", 1)


def test_gunicorn_loads_the_app_in_a_gevent_worker(run, python, tmp_path):
    (tmp_path / "app.py").write_text(
        "import compatcheck.preflight, os, signal\n"
        "print('loaded', flush=True); os.kill(os.getppid(), signal.SIGINT)\n"
        "def app(environ, start): pass\n"
    )
    finished = run(
        *(python, "-m", "gunicorn", "-k", "gevent", "-b", "unix:socket", "app:app"),
        HOME=str(tmp_path),
    )
    assert (finished.stdout, finished.stderr.count(MISSING)) == ("loaded\n", 1)


@pytest.mark.parametrize(
    ("flags", "before"),
    [
        ("-I -OO -bb -u", ""),
        ("-E -s -W error -X dev", ""),
        ("-S", "import sys; sys.path.append(SITE)"),
        ("-W ignore", "import eventlet; eventlet.monkey_patch()"),
        ("", "import os; os.environ.clear()"),
        ("", "import os, sys; os.environ['PYTHONHOME'] = sys.base_prefix"),
        ("", "import resource as r; r.setrlimit(r.RLIMIT_NOFILE, (24, 24))"),
        ("", "import resource as r; r.setrlimit(r.RLIMIT_AS, (300 << 20, 300 << 20))"),
        (
            "",
            "import os, resource as r; r.setrlimit(7, (2000, 2000)); [*map(os.dup, [0] * 1100)]",
        ),
        ("", "import signal as s; s.signal(s.SIGCHLD, s.SIG_IGN); s.signal(s.SIGPIPE, s.SIG_DFL)"),
        ("", "import threading as t; t.Thread(target=exec, args=[JOB[:28], {}]).start()"),
        ("", "import os; os.mkdir('a'); os.chdir('a'); os.rmdir('../a')"),
    ],
)
def test_it_speaks_in_any_process(run, python, flags, before):
    site = str(site_packages(python.parent.parent))
    finished = run(python, *flags.split(), "-c", f"SITE, JOB = {site!r}, {JOB!r}\n{before}\n{JOB}")
    assert (finished.stdout, finished.stderr.count(MISSING)) == ("job\n", 1)
    assert "Warning" not in finished.stderr


def test_a_frozen_app_is_checked_and_starts_once(run, python, tmp_path, one_gpu):
    site = tmp_path / "site"
    files = {"paddle/__init__.py": "", "paddle/version.py": "full_version = '2.5.2'"}
    add_distribution(site, "paddlepaddle", "2.5.2", files)
    add_dependencies(site, numpy="2.0.2")
    (tmp_path / "app.py").write_text(COUNTED + "import paddle\n")
    frozen = run(python, "-m", "PyInstaller", "--onefile", "app.py", PYTHONPATH=str(site))
    assert frozen.returncode == 0, frozen.stderr
    shutil.rmtree(site)
    finished = run(tmp_path / "dist/app", COMPATCHECK_OUTPUT="report.json", **one_gpu)
    assert (finished.stdout, (tmp_path / "starts").read_text()) == ("job\n", "x")
    report = json.loads((tmp_path / "report.json").read_text())
    errors = [one["id"] for one in report["findings"] if one["severity"] == "error"]
    assert errors == ["numpy2-wrong-results"]
    assert len(report["environment"]["gpus"]) == 1
    emulated = run("qemu-x86_64", "-cpu", "Nehalem", tmp_path / "dist/app", COMPATCHECK="strict")
    assert "IncompatibleEnvironment" in emulated.stderr
    assert (tmp_path / "starts").read_text() == "xx"


def test_a_zipapp_is_checked_and_starts_once(run, tmp_path, one_gpu):
    python = lab.interpreter("3.8")
    uv = ["uv", "pip", "install", "--quiet", "--python", python, "--target", tmp_path / "app"]
    subprocess.run([*uv, wheel.built()["wheel"]], check=True)
    (tmp_path / "app/__main__.py").write_text(COUNTED)
    run(python, "-m", "zipapp", "app").check_returncode()
    shutil.rmtree(tmp_path / "app")
    finished = run(python, "app.pyz", COMPATCHECK="strict", COMPATCHECK_OUTPUT="r.json", **one_gpu)
    assert (finished.returncode, finished.stderr.count(MISSING)) == (1, 1)
    assert (tmp_path / "starts").read_text() == "x"
    found = json.loads((tmp_path / "r.json").read_text())["environment"]
    assert (len(found["gpus"]), found.get("probe_errors")) == (1, None)


@pytest.mark.parametrize(
    ("call", "said"), [("statfs", MISSING), ("getdents64", "it did not finish in time")]
)
def test_a_stalled_mount_does_not_hold_the_job(python, tmp_path, call, said):
    """Only calls on the working folder stall, and the job itself makes none."""
    stall = ["-P", tmp_path, "-e", f"trace={call}", "-e", f"inject={call}:delay_enter=40000000"]
    code = f"import compatcheck.session.isolation, sys; sys.path.append({str(tmp_path)!r}); {JOB}"
    argv = ["strace", "-f", "-o", os.devnull, *stall, python, "-I", "-c", code]
    start, pipes = time.monotonic(), {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(argv, cwd=tmp_path, env=clean_variables(), text=True, **pipes) as traced:
        printed = "".join(iter(traced.stdout.readline, "job\n"))
        traced.kill()
    assert said in printed
    assert time.monotonic() - start < 30


def test_strict_ranks_share_their_check_and_leave_nothing(run, python, tmp_path):
    def cost(ranks):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        code = f"import sys; print(flush=True); sys.stdin.read(); {JOB}"
        started = [
            subprocess.Popen(
                [python, "-c", code],
                env=clean_variables(LOCAL_RANK=str(rank), **variables),
                cwd=tmp_path,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
            for rank in range(ranks)
        ]
        for step in (lambda one: one.stdout.readline(), lambda one: one.stdin.close()):
            list(map(step, started))
        assert [(one.stdout.read(), one.wait()) for one in started] == [(b"job\n", 0)] * ranks
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    variables = {"TMPDIR": str(tmp_path), "HOME": str(tmp_path), "COMPATCHECK": "off"}
    bare = cost(64)
    variables.update(COMPATCHECK="strict", COMPATCHECK_IGNORE="paddle-missing")
    assert cost(64) - bare < 16 * cost(1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["base/core.py", "base", ""])
def test_an_unreadable_paddle_is_an_error_and_does_not_import(run, python, tmp_path, name):
    real, site = site_packages(lab.cpu_331()), tmp_path / "site"
    site.mkdir()
    for entry in real.iterdir():
        if entry.name != "paddle":
            (site / entry.name).symlink_to(entry)
    left_out = shutil.ignore_patterns("include", "core.*pyc", "core.py")
    shutil.copytree(real / "paddle", site / "paddle", copy_function=os.symlink, ignore=left_out)
    for source in real.glob("paddle/**/core.py"):
        shutil.copy(source, site / source.relative_to(real))
    (site / "paddle" / name).chmod(0)
    user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    theirs = str(lab.interpreter("3.12"))
    imported = run(*user, theirs, "-B", "-c", "import paddle; paddle.ones", PYTHONPATH=str(site))
    command = [python, "-I", "-m", "compatcheck", "--python", theirs, "--format", "json"]
    findings = json.loads(run(*user, *command, PYTHONPATH=str(site)).stdout)["findings"]
    (site / "paddle" / name).chmod(0o755)
    assert imported.returncode == 1
    assert [one["id"] for one in findings if one["severity"] == "error"] == ["paddle-unreadable"]


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("rules >/dev/full", 2, "compatcheck: standard output: No space left on device\n"),
        ("--from none.json 2>&-", 2, ""),
        ("--fail-on never >/dev/null", 0, ""),
    ],
)
def test_the_command_in_a_deleted_folder(run, python, line, code, said):
    finished = run("sh", "-c", f"mkdir a; cd a; rmdir ../a; {python} -m compatcheck {line}")
    assert (finished.returncode, finished.stderr) == (code, said)
