"""What the cells of a Jupyter notebook printed, as a log."""

from __future__ import annotations

import json
import re
from typing import Any, Iterator

from compatcheck.base.errors import InputError
from compatcheck.formats.documents import LARGEST_MIB

LARGEST = LARGEST_MIB << 20
_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|nbformat|nbformat_minor|metadata)"\s*:')
_KEY = re.compile(rb'"(?:cells|nbformat)"\s*:')


def is_notebook(head: bytes) -> bool:
    return bool(_START.match(head) and _KEY.search(head))


def outputs(data: bytes) -> bytes:
    if len(data) > LARGEST:
        raise InputError(
            f"the notebook is larger than {LARGEST_MIB} MiB; pass the failing cell's output",
            f"笔记本超过 {LARGEST_MIB} MiB，请把出错单元格的输出另存为文本后传入",
        )
    try:
        return "\n".join(_texts(json.loads(data))).encode(errors="replace")
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"the notebook is damaged, or older than format 4: {type(error).__name__}: {error}",
            f"笔记本已损坏，或格式早于第 4 版：{type(error).__name__}: {error}",
        ) from None


def _texts(notebook: Any) -> Iterator[str]:
    kernel = notebook.get("metadata", {}).get("language_info", {})
    cells = [cell for cell in notebook["cells"] if cell.get("outputs")]
    if cells and kernel.get("name") == "python" and "version" in kernel:
        yield f"Python version: {kernel['version']}\n"
    # Cells may have been run in any order, and the last error matters most.
    for cell in sorted(cells, key=lambda cell: cell.get("execution_count") or 0):
        for output in cell["outputs"]:
            if output["output_type"] == "error":
                yield from output.get("traceback") or [f"{output['ename']}: {output['evalue']}"]
            else:
                yield "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
