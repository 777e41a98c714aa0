"""Opening a saved report, a ticket that holds one, or a bare Environment."""

import json
import re
from typing import Any, Dict, Mapping, NamedTuple, Optional, Tuple

from compatcheck.base.errors import InputError
from compatcheck.base.names import normalise
from compatcheck.facts.environment import Environment
from compatcheck.facts.findings import SCHEMA_VERSION
from compatcheck.facts.records import decode
from compatcheck.formats.documents import read_text

_MOST_GPUS = 1024
_FENCED_JSON = re.compile(r"^[ \t]*(?:```|~~~)\w*[ \t\r]*\n\s{0,64}(?=\{)", re.MULTILINE)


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
    damage = None
    for _, fence in zip(range(20), _FENCED_JSON.finditer(text)):
        try:
            block, _ = json.JSONDecoder().raw_decode(text, fence.end())
        except ValueError as error:
            damage = error
            continue
        if "environment" in block:
            return block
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
