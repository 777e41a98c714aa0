"""What pip, uv and conda print when they give up: which package it was, and why."""

from __future__ import annotations

import re

from compatcheck.base import versions
from compatcheck.base.names import is_paddle, normalise
from compatcheck.logs.reasoning.base import Conclusion, Scene

_PROJECT = r"[A-Za-z][\w.-]{0,80}"
_RANGE = r"(?:[<>=!~]=?[\w.*+]{1,40},?){0,4}"
_BUILD_FAILED = (
    r"subprocess-exited-with-error|metadata-generation-failed|Command errored out with exit"
    r"|Failed (?:building wheel for|to (?:download and )?build)|Could not build wheels for"
)
_NAMES_THE_BUILD = (
    r"(?:Failed building wheel for|Could not build wheels for|Failed to (?:download and )?build)"
    rf" `?(?!installable)({_PROJECT}{_RANGE})",
    rf"wheels for some pyproject.toml based projects \(({_PROJECT})",
    rf"Building wheel for ({_PROJECT}) \(\S+\) (?:\.\.\. error|did not)",
)
_FETCHED = rf"Collecting ({_PROJECT}{_RANGE})|[ /]({_PROJECT}?)-\d[\w.]*\.tar\.gz"
_WHY = {
    "package-predates-python": r"'distutils'|ImpImporter|SafeConfigParser|longintrepr\.h|'imp'",
    "package-needs-compiler": r"Microsoft Visual C\+\+ [\d.]+ (?:or greater )?is required"
    r"|(?:command|execute) '[\w+-]*(?:gcc|g\+\+|cc|clang|swig)'(?: failed)?: No such file"
    r"|Python\.h: No such|Unknown compiler|(?i:rust compiler|cmake must be installed)",
}
_NO_RELEASE = (
    r"(?:satisfies the requirement|No matching distribution found for"
    r"|there (?:is|are) no versions? of"
    rf"|Because(?= \S+ (?:has no wheels|was not found))|Distribution(?= `\S+ @ ))\s+`?({_PROJECT})"
    rf"(?:\[[\w,-]*\]|\{{[^}}\n]{{0,200}}\}})?({_RANGE})"
)
_OFFERED = r"\(from versions: ([^)]{1,4000})\)"
_CONFLICT = (
    r"ResolutionImpossible|conflicting dependencies|No solution found when resolving"
    r"|UnsatisfiableError|version solving failed|resolution-too-deep|ResolutionTooDeep"
)
_DEMAND = (
    rf"({_PROJECT})(?:\[[\w,-]*\])?[ =]+[\w.]+\s+(?:depends\s+on|requires)\s+({_PROJECT}{_RANGE})"
)
_BROKEN = (
    rf"({_PROJECT}) (\d[\w.+]*) requires ({_PROJECT})({_RANGE})"
    r"[^\n]{0,200}?, but you(?:'ll)? have"
)
_MOST_NAMED = 4


def installer_failed(scene: Scene) -> Conclusion | None:
    return _no_release(scene) or _conflict(scene.text) or _build(scene.text) or _replaced(scene)


def _build(text: str) -> Conclusion | None:
    failed = re.search(_BUILD_FAILED, text)
    if not failed:
        return None
    named = next(filter(None, (re.search(one, text) for one in _NAMES_THE_BUILD)), None)
    fetched = [one or other for one, other in re.findall(_FETCHED, text[: failed.start()])]
    # "Collecting numpy==1.26.4" says more than the archive's name on the line after it.
    last = [one for one in fetched[-2:] if normalise(one).startswith(normalise(fetched[-1]))]
    package = named[1] if named else last[0] if last else None
    kind = next((kind for kind, sign in _WHY.items() if re.search(sign, text)), None)
    values = {"package": package.rstrip(".,")} if package else {}
    return Conclusion(kind or "package-build-failed", values, at=(named or failed).start())


def _no_release(scene: Scene) -> Conclusion | None:
    match = re.search(_NO_RELEASE, scene.text)
    if not match:
        return None
    name, releases = match[1].rstrip("."), match[2].rstrip(".,")
    listed = re.search(_OFFERED, scene.text)
    offered = [one for one in re.findall(r"[\w.+]+", listed[1] if listed else "") if one != "none"]
    values = {"requirement": name + releases, "package": name}
    if offered:
        values["offered"] = ", ".join(offered[-_MOST_NAMED:])
    if is_paddle(normalise(name)):
        return _no_paddle(normalise(name), releases, values, scene)._replace(at=match.start())
    return Conclusion("no-matching-release", values, at=match.start())


def _no_paddle(name: str, releases: str, values: dict[str, str], scene: Scene) -> Conclusion:
    """The catalogue tells whether the system, the Python or the index is the reason."""
    environment, matrix = scene.situation.environment, scene.situation.matrix
    os, exact = environment.os, releases[2:] if releases.startswith("==") else ""
    released = [one for one in matrix.wheels if not versions.is_develop(one.releases[0])]
    here = [
        wheel
        for wheel in released
        if wheel.distribution == name
        and wheel.system == (os.system or wheel.system)
        and wheel.machine == (os.machine or wheel.machine)
    ]
    if not here and name in (one.distribution for one in released):
        system = "macOS" if os.system == "Darwin" else f"{os.system or ''} {os.machine or ''}"
        return Conclusion("no-wheel-for-system", {**values, "system": system.strip()})
    if versions.parse(exact):
        of_release = matrix.wheels_of(exact)
        here = [wheel for wheel in here if wheel in of_release]
    pythons = sorted({one for wheel in here for one in wheel.python}, key=versions.numbers)
    python = ".".join(map(str, versions.major_minor(environment.python.version)))
    unsupported = python and pythons and python not in pythons
    nothing_offered = "offered" not in values and "no version of" not in scene.text
    if pythons and (unsupported or (nothing_offered and not python)):
        span = {"oldest": pythons[0], "newest": pythons[-1]}
        return Conclusion("python-has-no-wheel", {**values, **span})
    return Conclusion("no-wheel-for-python" if nothing_offered else "no-wheel-on-index", values)


def _conflict(text: str) -> Conclusion | None:
    match = re.search(_CONFLICT, text)
    if not match:
        return None
    demands = dict.fromkeys(
        f"{one} -> {other.rstrip('.,')}" for one, other in re.findall(_DEMAND, text)
    )
    values = {"demands": "; ".join(list(demands)[:_MOST_NAMED])} if demands else {}
    return Conclusion("requirements-conflict", values, at=match.start())


def _replaced(scene: Scene) -> Conclusion | None:
    """pip went ahead and replaced what Paddle or a suite requires."""
    for match in re.finditer(_BROKEN, scene.text if "but you" in scene.text else ""):
        owner, needs = normalise(match[1]), normalise(match[3])
        ours = is_paddle(owner) or owner in scene.suite_packages
        if ours and "nccl" not in needs:  # a job on one GPU never loads NCCL
            values = {"package": f"{match[1]} {match[2]}", "pin": match[3] + match[4].rstrip(",")}
            nvidia = needs.startswith("nvidia-")
            return Conclusion(
                "nvidia-packages-replaced" if nvidia else "requirement-replaced",
                values,
                at=match.start(),
            )
    return None
