"""What Paddle, the suites and their libraries declare, against what is installed."""

from __future__ import annotations

from typing import Iterator, NamedTuple

from compatcheck.base import versions
from compatcheck.base.names import is_paddle, split_requirement
from compatcheck.base.text import Text
from compatcheck.facts.findings import Severity
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.matrix.entries import Cure
from compatcheck.rules.base import INSTALL_GUIDE, PADDLE_ISSUES, MissingFact, Problem, listed, rule
from compatcheck.rules.install import paddle_damaged
from compatcheck.situation.pythons import has_wheel, pythons_for
from compatcheck.situation.situating import Situation


class _Unmet(NamedTuple):
    owner: str
    name: str
    specifier: str
    found: str | None

    @property
    def requirement(self) -> str:
        return self.name + self.specifier


def _unmet(situation: Situation) -> Iterator[_Unmet]:
    environment = situation.environment
    for owner, lines in environment.requirements.items():
        for name, specifier in filter(None, map(split_requirement, lines)):
            found = environment.packages.get(name, UNKNOWN)
            if found and owner == "torch" and name.startswith("nvidia-"):
                continue  # torch-pins-differ judges these
            if found is None or (found and versions.fit(found, specifier, 1) is versions.Fit.NO):
                yield _Unmet(owner, name, specifier, found)


@rule(
    "dependency-missing",
    "package",
    Text("A package that `import paddle` imports is missing.", "缺少 `import paddle` 所需的包。"),
    INSTALL_GUIDE,
    after=(paddle_damaged.id,),
    breaks="import",
)
def dependency_missing(situation: Situation) -> Problem | None:
    environment = situation.environment
    if environment.paddle is None:
        return None
    needed = _imported_by_paddle(situation)
    missing = [name for name in needed if environment.packages.get(name, UNKNOWN) is None]
    if not missing:
        if not needed or not all(name in environment.packages for name in needed):
            raise MissingFact("packages")
        return None
    declared = {one.name: one.requirement for one in _unmet(situation) if is_paddle(one.owner)}
    return Problem(
        "error",
        Text(
            f"`import paddle` needs {listed(missing)}, which is not installed.",
            f"`import paddle` 需要 {listed(missing)}，但没有安装。",
        ),
        Text("Install it.", "请安装。"),
        tuple(f"packages.{name}" for name in missing),
        cure=Cure(install=tuple(declared.get(name, name) for name in missing)),
    )


def _imported_by_paddle(situation: Situation) -> list[str]:
    """The wheel's own list outranks the matrix: a later release may drop a dependency."""
    version, requirements = situation.paddle.version or "", situation.environment.requirements
    lists = [lines for owner, lines in requirements.items() if is_paddle(owner)]
    parts = (split_requirement(line) for lines in lists for line in lines)
    declared = {one[0] for one in parts if one}
    return [
        one.id
        for one in situation.matrix.dependencies
        if one.id in declared or not lists
        if not one.releases or versions.fit(version, one.releases) is versions.Fit.YES
    ]


@rule(
    "pin-needs-older-python",
    "python",
    Text(
        "The suite pins a release that has no wheel for this Python.",
        "套件锁定的版本没有适用于当前 Python 的安装包。",
    ),
    "https://packaging.python.org/en/latest/specifications/platform-compatibility-tags/",
)
def pin_needs_older_python(situation: Situation) -> Problem | None:
    environment, matrix = situation.environment, situation.matrix
    suites = {one.package: one.name for one in matrix.suites if one.id in situation.workloads}
    unmet = [one for one in _unmet(situation) if one.owner in suites]
    python = ".".join(map(str, versions.major_minor(environment.python.version)))
    stuck = [one for one in unmet if not has_wheel(one.requirement, python, matrix)]
    if not stuck:
        return None
    owner, pins = stuck[0].owner, [one.requirement for one in stuck]
    # pip installs all of a list or nothing. With most of it there, the user has found a way round.
    absent = [one for one in unmet if one.owner == owner and one.found is None]
    failed = 2 * len(absent) >= len(environment.requirements[owner])
    older = next(iter(pythons_for(pins, matrix)), None)
    advice = Text(
        f"Create a new environment with Python {older}, and install there.",
        f"请用 Python {older} 新建环境，并在其中安装。",
    )
    return Problem(
        "error" if failed else "info",
        Text(
            f"{suites[owner]} requires {listed(pins)}, which has no wheel for Python {python}. "
            "So pip cannot install its requirements.",
            f"{suites[owner]} 要求 {listed(pins)}，但它没有适用于 Python {python} 的安装包，"
            "因此 pip 无法安装其依赖。",
        ),
        advice if older else Text("Use an older Python.", "请改用较旧的 Python。"),
        ("python.version",),
        evidence={"pins": pins},
    )


@rule(
    "requirement-unmet",
    "package",
    Text("A declared requirement is not met.", "声明的依赖没有得到满足。"),
    PADDLE_ISSUES + "74250",
    after=(paddle_damaged.id, dependency_missing.id, pin_needs_older_python.id),
)
def requirement_unmet(situation: Situation) -> Problem | None:
    environment = situation.environment
    if not environment.requirements and environment.paddle is not None:
        raise MissingFact("requirements")
    unmet = list(_unmet(situation))
    if not unmet:
        return None
    harmful = [one for one in unmet if _is_harmful(one, situation)]
    shown = (harmful or unmet)[:6]
    severity: Severity = "warning" if harmful else "info"
    said = "; ".join(f"{one.owner}: {one.requirement} ({one.found or '-'})" for one in shown)
    harmless = Text(
        "Such pins are often harmless; fix them only if something fails.",
        "这类版本约束不满足往往没有影响，出现问题时再处理即可。",
    )
    return Problem(
        severity,
        Text(
            f"Declared requirements are not met (installed version in brackets): {said}.",
            f"声明的依赖没有得到满足（括号内为已安装的版本）：{said}。",
        ),
        Text("Install what is declared.", "请安装声明的版本。") if harmful else harmless,
        evidence={f"packages.{one.name}": one.found for one in shown},
        cure=Cure(install=tuple(one.requirement for one in harmful)),
        # If the matrix knows what this very clash does, its finding comes first and stands alone.
        cause=f"{shown[0].owner} needs {shown[0].name}" if len(shown) == 1 else None,
    )


def _is_harmful(unmet: _Unmet, situation: Situation) -> bool:
    """Too old is harmful where too new seldom is. The loader's search judges nvidia-* pins."""
    if any(suite.package == unmet.name for suite in situation.matrix.suites):
        return True
    floors = (clause for clause in versions.clauses(unmet.specifier) if clause.operator[0] == ">")
    too_old = any(versions.fit(unmet.found or "", str(one), 1) is versions.Fit.NO for one in floors)
    return too_old and is_paddle(unmet.owner) and unmet.name in _imported_by_paddle(situation)


RULES = (dependency_missing, pin_needs_older_python, requirement_unmet)
