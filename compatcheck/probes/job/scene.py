"""The programs that are here, what they declare, and where their first imports lead."""

from __future__ import annotations

from compatcheck.base import versions
from compatcheck.base.names import is_paddle, normalise
from compatcheck.facts.job import PADDLE, Checkout
from compatcheck.matrix.loading import Matrix
from compatcheck.probes.host import Interpreter
from compatcheck.probes.job.modules import Finder
from compatcheck.probes.job.packages import Site
from compatcheck.probes.job.programs import LOADED_AT_START, find_hiders, find_starts
from compatcheck.probes.job.requirements import Need, follow
from compatcheck.probes.job.walk import Walk


class Scene:
    def __init__(
        self, interpreter: Interpreter, site: Site, checkout: Checkout | None, matrix: Matrix
    ) -> None:
        self.site = site
        # The path starts with the job's folder, unless Python runs with -I or -P.
        first = [*interpreter.path[:1], *([checkout.path] if checkout and checkout.path else [])]
        self.beside = [one for one in first if not (site.holds_paddle(one) or one.endswith(".zip"))]
        self.finder = Finder([one for one in interpreter.path if one not in self.beside])
        found = find_starts(site, checkout, self.finder, matrix)
        roots = [(PADDLE, one.name, one.requires) for one in site.paddles()]
        roots += [(one.id, one.package, one.declared) for one in found]
        self.needs = follow(roots, site, interpreter)
        # One that only came with another counts as far as that one imports it.
        brought = {need.name for need in self.needs if need.name != need.owner}
        self.starts = [one for one in found if one.tree or one.package not in brought]
        started = {one.package for one in self.starts}
        suites = {one.package for one in matrix.suites if not one.named_only}
        self.roots = [name for _, name, _ in roots if name in started | suites or is_paddle(name)]
        self.direct = {need.name: need for need in self.needs if need.owner in started}
        self._in_checkout = {top.name: one.package for one in found for top in one.tree}
        built_in = {*interpreter.built_in.split(), *LOADED_AT_START}
        self.hiders = find_hiders(self.beside, self.finder, {*built_in, *self._in_checkout})
        self.walk = Walk(self.finder, site, built_in, self.hiders)
        self.walk.own = {name.partition(".")[0] for one in found for name in one.imports}
        self.walk.own.update(self._in_checkout)
        self._walk_first_files()
        reached = map(normalise, [*(top for _, top in self.walk.users), *self.walk.tried])
        # Any of the OpenCV packages may be the one whose cv2 is in use.
        shared = site.starting_with("opencv-")
        names = dict.fromkeys([*self.roots, *shared, *(need.name for need in self.needs), *reached])
        installed = (site.find(name) for name in names if not is_paddle(name) and name != PADDLE)
        self.packages = {one.name: one for one in installed if one}

    def _walk_first_files(self) -> None:
        finder = self.finder
        for top in (top for one in self.starts for top in one.tree):
            finder.prefer(top)
        self.walk.start_at(PADDLE, PADDLE)
        for one in self.starts:
            if one.script:
                self.walk.start(one.script, one.id)
            for name in one.imports:
                self.walk.start_at(name, one.id)
        standard = next((one for one in map(finder.listing, finder.path) if "os" in one), ())
        # The matrix lists what Paddle's own 700 files import.
        self.walk.run(everything=False, skipped={PADDLE, *standard})

    def owner(self, module: str) -> str | None:
        """The distribution that gives a module."""
        top = module.partition(".")[0]
        if top == PADDLE or top in self._in_checkout:
            return self._in_checkout.get(top, PADDLE)
        return normalise(top) if self.site.has(top) else self.site.owner_of(module)

    def version(self, package: str) -> str | None:
        found = self.site.paddles() if package == PADDLE else [self.site.find(package)]
        return next((one.version for one in found if one), None)

    def is_short(self, need: Need) -> bool:
        """Missing, or older than its owner asks for. A newer one seldom does harm."""
        if need.met:
            return False
        version = self.version(need.name)
        return version is None or any(
            versions.fit(version, f">={floor}", 1) is versions.Fit.NO for floor in need.floors
        )
