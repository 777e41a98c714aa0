"""A Dockerfile's last stage: its base image, variables, copied files and RUN lines."""

from __future__ import annotations

import contextlib
import copy
import io
import json
import re
import shlex
from pathlib import Path

from dockerfile_parse import DockerfileParser
from dockerfile_parse.util import WordSplitter, extract_key_values

from compatcheck.base.errors import InputError
from compatcheck.formats.blueprints.blueprint import Blueprint
from compatcheck.formats.blueprints.stage import Stage
from compatcheck.formats.documents import read_text

_LARGEST = 256 << 10
_MOST_STAGES = 50
_HEREDOC = re.compile(r"<<-?[\"']?([A-Za-z_]\w*)")
_DEFAULT = re.compile(r"\$\{(\w+):?-([^}]*)\}")
_FLAGS = re.compile(r"^(?:--\S+\s+)*")


def read_dockerfile(path: Path) -> Blueprint:
    text = read_text(str(path))
    if len(text) > _LARGEST:
        raise InputError(f"{path}: larger than 256 KiB", f"{path}：超过 256 KiB")
    parser = DockerfileParser(fileobj=io.BytesIO(_without_heredocs(text).encode()))
    arguments: dict[str, str] = {}  # those before the first FROM
    stages: dict[str, Stage] = {}
    stage, count = None, 0
    for step in parser.structure:
        name, value, place = step["instruction"], step["value"], f"{path}:{step['startline'] + 1}"
        if name == "FROM":
            image, *rest = _expand(_FLAGS.sub("", value), arguments).split() or [""]
            stage = _start(stages.get(image.lower()), image, path)
            stages.update(dict.fromkeys((str(count), *map(str.lower, rest[-1:])), stage))
            count += 1
        elif name == "ARG":
            names = stage.names if stage else arguments
            for key, equals, default in (word.partition("=") for word in value.split()):
                names[key] = _expand(default, names) if equals else arguments.get(key, "")
        elif stage:
            try:
                _follow(stage, name, value, place, stages)
            except InputError as error:
                stage.blueprint.note(place, *error.text)
            except ValueError as error:
                stage.blueprint.opaque = True
                stage.blueprint.note(place, f"cannot be read: {error}", f"无法解析：{error}")
        if count > _MOST_STAGES:
            raise InputError(f"{path}: too many stages", f"{path}：构建阶段过多")
    if not stage:
        raise InputError(
            f"{path}: not a Dockerfile: it has no FROM", f"{path}：不是 Dockerfile：没有 FROM"
        )
    return stage.blueprint


def _start(parent: Stage | None, image: str, path: Path) -> Stage:
    stage = copy.deepcopy(parent) if parent else Stage(path)
    stage.blueprint.image = stage.blueprint.image or image
    return stage


def _without_heredocs(text: str) -> str:
    """dockerfile-parse predates them. Each becomes continued lines, so that numbers stay."""
    lines, end, is_script = [], None, False
    for line in text.splitlines():
        opening = not end and re.match(r"\s*(RUN|COPY)\b", line, re.I) and _HEREDOC.search(line)
        if opening:
            end, before = opening.group(1), line[: opening.start()]
            is_script = bool(re.fullmatch(r"\s*RUN(\s+--\S+)*(\s+(ba)?sh)?\s*", before, re.I))
            line = "RUN \\" if is_script else "#"
        elif end and line.strip() == end:
            line, end = "true" if is_script else "#", None
        elif end and (not is_script or line.lstrip().startswith("#")):
            line = "#"
        elif end and not line.endswith("\\"):
            line += " ; \\"
        lines.append(line or "#")  # Docker allows an empty line inside a continued one
    return "\n".join(lines) + "\n"


def _expand(text: str, names: dict[str, str]) -> str:
    text = _DEFAULT.sub(lambda match: names.get(match.group(1)) or match.group(2), text)
    return str(WordSplitter(text, envs=names).dequote())


def _follow(stage: Stage, name: str, value: str, place: str, stages: dict[str, Stage]) -> None:
    if name == "ENV":
        pairs = dict(extract_key_values(True, {}, stage.names, value))
        stage.names.update(pairs)
        stage.blueprint.variables.update(pairs)
    elif name == "WORKDIR":
        stage.folder = stage.absolute(_expand(value, stage.names))
    elif name in ("COPY", "ADD"):
        origin = re.search(r"--from=(\S+)", value)
        *sources, target = _listed(value) or _expand(_FLAGS.sub("", value), stage.names).split()
        if origin:
            stage.copy_from(stages.get(origin.group(1).lower()), sources, place)
        else:
            stage.copies += [(source, stage.absolute(target)) for source in sources]
    elif name == "RUN":
        words = _listed(value)
        stage.run(shlex.join(words) if words else _FLAGS.sub("", value), place)


def _listed(value: str) -> list[str]:
    """The words of the JSON form; none for the shell form."""
    with contextlib.suppress(ValueError, RecursionError):
        words = json.loads(_FLAGS.sub("", value))
        if isinstance(words, list):
            return list(map(str, words))
    return []
