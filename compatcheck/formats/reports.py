"""Opening a saved report, a ticket that holds one, or a bare Environment."""

import json
import re
from typing import Any, Dict, Iterator, Mapping, NamedTuple, Optional, Tuple

from compatcheck.base.errors import InputError
from compatcheck.base.names import normalise
from compatcheck.facts.environment import Environment, Paddle, Python, System
from compatcheck.facts.findings import SCHEMA_VERSION
from compatcheck.facts.records import decode
from compatcheck.formats.documents import read_text

_MOST_GPUS = 1024
_FENCED_JSON = re.compile(r"(?m)(?:^[ \t]*(?:```|~~~)\w*[ \t\r]*\n|\A)\s{0,64}(?=\{)")
_CLOSING = re.compile(r"\s*(?:```|~~~)(?:\s*</details>)?")
# The first line of the Markdown of `check`, and of `explain`.
_OUR_HEADING = re.compile(
    r"## (?:compatcheck[:：]|.{1,99}\((?:environment|framework-bug|user-code|unknown)\))"
)


class SavedFinding(NamedTuple):
    id: str
    severity: str


class Saved(NamedTuple):
    environment: Environment
    device: Optional[str] = None
    device_chosen: bool = True
    workload: Optional[str] = None
    ignored: Tuple[str, ...] = ()
    findings: Tuple[SavedFinding, ...] = ()
    workload_version: Optional[str] = None


def open_report(name: str) -> Saved:
    text = read_text(name)
    try:
        return _saved(_parse(text))
    except InputError as error:
        raise InputError(f"{name}: {error.text.en}", f"{name}：{error.text.zh}") from None


def split_report(text: str) -> Tuple[Optional[Saved], str]:
    """The report of ours that a ticket holds, and the ticket without all that we wrote."""
    report, kept, position = None, [], 0
    for start, stop, block in _blocks(text):
        if start >= position and isinstance(block, dict) and _is_ours(block):
            try:
                saved = _saved(block)
            except InputError:
                if "schema_version" in block:
                    raise
                continue
            # The facts of a machine are worth more than those of an earlier reply.
            report = report if report and "diagnoses" in block else saved
            headings = list(_OUR_HEADING.finditer(text, position, start))
            whole_page = headings and "<details>" in text[max(0, start - 200) : start]
            kept.append(text[position : headings[-1].start() if whole_page else start])
            closing = _CLOSING.match(text, stop)
            position = closing.end() if closing else stop
    return report, "".join(kept) + text[position:]


def _blocks(text: str) -> Iterator[Tuple[int, int, Any]]:
    """JSON at the start and in fences, with its place. A ValueError stands for a damaged one."""
    for _, fence in zip(range(20), _FENCED_JSON.finditer(text)):
        try:
            block, stop = json.JSONDecoder().raw_decode(text, fence.end())
        except (ValueError, RecursionError) as error:
            block, stop = error, fence.end()
        yield fence.start(), stop, block


def _is_ours(block: Dict[str, Any]) -> bool:
    """A job's own configuration may have a key such as `environment` or `python` too."""
    facts = block.get("environment", block)
    return isinstance(facts, dict) and (
        ("schema_version" in block and "environment" in block)
        or any(
            isinstance(facts.get(key), dict) and facts[key].keys() & set(record._fields)
            for key, record in (("os", System), ("python", Python), ("paddle", Paddle))
        )
    )


def _parse(text: str) -> Any:
    if not text.strip():
        raise InputError("the file is empty", "文件为空")
    try:
        if text.lstrip().startswith("{") or not _FENCED_JSON.search(text):
            return json.loads(text)
        return _from_ticket(text)
    except RecursionError:
        raise InputError("the JSON is nested too deep", "JSON 嵌套过深") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"neither JSON nor a ticket that holds it: {error}",
            f"既不是 JSON，也不是含有 JSON 的工单：{error}",
        ) from None


def _from_ticket(text: str) -> Any:
    """The first fenced block that is a report. People paste other things around it."""
    blocks = [block for _, _, block in _blocks(text)]
    tables = [block for block in blocks if isinstance(block, dict)]
    reports = [block for block in tables if "environment" in block]
    reports += [block for block in tables if block and block.keys() <= set(Environment._fields)]
    reports += filter(_is_ours, tables)
    if reports:
        return reports[0]
    damage = next((block for block in blocks if isinstance(block, Exception)), None)
    raise damage or InputError("the ticket holds no report", "工单中没有报告")


def _by_name(versions: Mapping[str, Any]) -> Dict[str, Any]:
    """People write names as pip shows them: Pillow, opencv_python. Other text is no package."""
    named = ((name.strip(), one) for name, one in versions.items())
    return {normalise(name): one for name, one in named if re.fullmatch(r"\w[\w.-]*", name)}


def _saved(data: Any) -> Saved:
    if isinstance(data, dict) and ("environment" in data or "schema_version" in data):
        version = decode(int, data.get("schema_version", SCHEMA_VERSION), "schema_version")
        if version > SCHEMA_VERSION:
            raise InputError(
                f"schema_version {version} is newer than this compatcheck reads; upgrade it",
                f"schema_version {version} 高于当前 compatcheck 支持的版本，请升级",
            )
        saved = decode(Saved, data)
    else:
        saved = Saved(decode(Environment, data))
        if data and not data.keys() & set(Environment._fields):
            raise InputError(
                "not a report: it has no key such as environment, os or paddle",
                "不是报告：没有 environment、os、paddle 等键",
            )
    environment = saved.environment
    if len(environment.gpus or ()) > _MOST_GPUS:
        raise InputError(f"gpus lists over {_MOST_GPUS}", f"gpus 超过 {_MOST_GPUS} 项")
    packages = _by_name(environment.packages)
    paddle = environment.paddle
    if paddle:
        paddle = paddle._replace(distributions=_by_name(paddle.distributions))
    return saved._replace(environment=environment._replace(packages=packages, paddle=paddle))
