"""The matrix's issues and requirements, as rules."""

from __future__ import annotations

from functools import partial

from compatcheck.base import versions
from compatcheck.base.text import Text, sentences
from compatcheck.base.versions import Fit
from compatcheck.facts.findings import Severity
from compatcheck.facts.knowledge import UNKNOWN
from compatcheck.matrix.entries import Basis, Case, Cure, Issue, Requirement
from compatcheck.matrix.loading import Matrix
from compatcheck.rules.base import MissingFact, Problem, Rule
from compatcheck.rules.gpu.devices import NO_GPU
from compatcheck.rules.install import paddle_damaged
from compatcheck.situation import conditions
from compatcheck.situation.situating import Situation


def matrix_rules(matrix: Matrix) -> list[Rule]:
    return [*map(_issue_rule, matrix.issues), *map(_requirement_rule, matrix.requirements)]


def _issue_rule(issue: Issue) -> Rule:
    on_gpu = all(case.when.get("device") == ["gpu"] for case in issue.cases)
    return Rule(
        issue.id,
        issue.area,
        issue.message,
        issue.sources,
        partial(check_issue, issue),
        after=(paddle_damaged.id, *(NO_GPU if on_gpu else ())),
        breaks="import" if issue.blocks_import else issue.reproducer,
    )


def _capped(severity: Severity, basis: Basis, fit: Fit) -> Severity:
    """A guess never yields an error."""
    doubtful = basis == "assumed" or fit is Fit.PARTLY
    return "warning" if severity == "error" and doubtful else severity


def _vague(fit: Fit, version: object, specifier: object) -> Text | None:
    if fit is not Fit.PARTLY:
        return None
    return Text(
        f"The version is given only as {version}; this holds for {specifier}.",
        f"版本只写到 {version}；该问题涉及 {specifier}。",
    )


def check_issue(issue: Issue, situation: Situation) -> Problem | None:
    unknown: list[str] = []
    for case in issue.cases:
        fit = conditions.holds(case.when, situation)
        if fit is Fit.NO or any(conditions.holds(one, situation) is Fit.YES for one in case.unless):
            continue
        if fit is not Fit.UNKNOWN:
            return _issue_problem(issue, case, fit, situation)
        unknown += conditions.unknown_paths(case.when, situation)
    if unknown:
        raise MissingFact(*dict.fromkeys(unknown))
    return None


def _issue_problem(issue: Issue, case: Case, fit: Fit, situation: Situation) -> Problem:
    notes = [
        _vague(conditions.holds({path: test}, situation), conditions.lookup(situation, path), test)
        for path, test in case.when.items()
    ]
    return Problem(
        _capped(case.severity, issue.basis, fit),
        sentences([conditions.fill(issue.message, situation), *notes]),
        conditions.fill(issue.fix, situation),
        tuple(case.when),
        cure=case.cure or issue.cure,
    )


def _title(package: str) -> str:
    return "Paddle" if package == "paddle" else package


def _path(package: str) -> str:
    return "paddle.version" if package == "paddle" else f"packages.{package}"


def _requirement_rule(entry: Requirement) -> Rule:
    subject = f"{_title(entry.package)} {entry.releases}".strip()
    summary = Text(
        f"{subject} needs {_title(entry.needs)} {entry.versions}.",
        f"{subject} 需要 {_title(entry.needs)} {entry.versions}。",
    )
    check = partial(_check_requirement, entry)
    return Rule(entry.id, "package", summary, entry.sources, check, after=(paddle_damaged.id,))


def _fit(situation: Situation, package: str, specifier: str) -> tuple[object, Fit]:
    version = conditions.lookup(situation, _path(package))
    if version is UNKNOWN:
        return version, Fit.UNKNOWN
    return version, Fit.NO if version is None else versions.fit(version, specifier)


def _check_requirement(entry: Requirement, situation: Situation) -> Problem | None:
    release, applies = _fit(situation, entry.package, entry.releases)
    if applies is Fit.NO:
        return None
    found, suits = _fit(situation, entry.needs, entry.versions)
    if suits is Fit.YES or found is None:
        return None
    if Fit.UNKNOWN in (applies, suits):
        raise MissingFact(_path(entry.package if applies is Fit.UNKNOWN else entry.needs))
    package, needs = _title(entry.package), _title(entry.needs)
    wanted = entry.install or entry.versions
    clash = Text(
        f"{package} {release} needs {needs} {entry.versions}, and {found} is installed.",
        f"{package} {release} 需要 {needs} {entry.versions}，而已安装的是 {found}。",
    )
    fit = Fit.PARTLY if Fit.PARTLY in (applies, suits) else Fit.YES
    return Problem(
        _capped(entry.severity, entry.basis, fit),
        sentences([clash, entry.why, _vague(applies, release, entry.releases)]),
        Text(
            f"Use {needs} {wanted}, or a release of {package} that suits yours.",
            f"请使用 {needs} {wanted}，或改用与之匹配的 {package} 版本。",
        ),
        (_path(entry.package), _path(entry.needs)),
        cure=Cure(paddle=wanted)
        if entry.needs == "paddle"
        else Cure(install=(entry.needs + wanted,)),
        cause=f"{entry.package} needs {entry.needs}",
    )
