"""`compatcheck compare`."""

from __future__ import annotations

from compatcheck.cli.request import Request
from compatcheck.cluster.comparison import compare
from compatcheck.cluster.nodes import read_nodes
from compatcheck.render.compare import compare_result
from compatcheck.render.page import Result
from compatcheck.session import live


def run(request: Request) -> tuple[Result, int]:
    arguments = request.arguments
    redactor = live.redactor()
    # The result of an earlier comparison may lie among the reports.
    nodes = read_nodes(arguments.reports, request.matrix, redactor.environment, arguments.output)
    redactor.show(node.name for node in nodes)
    comparison = compare(nodes, request.matrix.date, request.language)
    return compare_result(comparison, request.language), int(comparison.status == "error")
