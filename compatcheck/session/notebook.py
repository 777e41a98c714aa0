"""A report that a notebook can display."""

from __future__ import annotations

from compatcheck.facts import findings


class Report(findings.Report):
    __slots__ = ()

    def _repr_html_(self) -> str:
        from compatcheck.render.check import check_result
        from compatcheck.render.notebook import to_html
        from compatcheck.session.options import locale_language

        return to_html(check_result(self, locale_language()).page(False))
