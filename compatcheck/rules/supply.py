"""How to get a native library to where Paddle's loader finds it."""

from __future__ import annotations

import ntpath
import posixpath
import re
from typing import Sequence

from compatcheck.base import versions
from compatcheck.base.text import Text, sentences
from compatcheck.facts.gpus import StrayLibrary
from compatcheck.matrix.entries import Provider
from compatcheck.rules.base import listed
from compatcheck.rules.gpu.packages import brings_cuda, cudnn_wanted, requirement_for
from compatcheck.rules.steps import AddLibraryFolders, Link, Step, Supply
from compatcheck.situation.situating import Situation

KEEP_SETTING = Text(
    "Put the line that sets the path in your shell's profile or job script to keep it.",
    "请把设置路径的那一行写入 shell 配置文件或任务脚本，使其长期生效。",
)
_NOT_FROM_STORE = Text(
    "Use a Python that is not from the Microsoft Store, because that one does not search PATH.",
    "请改用非 Microsoft Store 版的 Python，因为该版本不会搜索 PATH。",
)


def library_path(situation: Situation) -> list[str]:
    value = situation.environment.variables.get("LD_LIBRARY_PATH") or ""
    return [entry for entry in value.split(":") if entry]


def entries_for(situation: Situation, folders: Sequence[str]) -> tuple[str, ...]:
    """The entries of LD_LIBRARY_PATH that name these folders, as they are written there."""
    entries = library_path(situation)
    return tuple(dict.fromkeys(one for one in entries if posixpath.normpath(one) in folders))


def reach(situation: Situation, strays: Sequence[StrayLibrary]) -> tuple[Step, ...]:
    """Give each file the name that Paddle opens, and put its folder on the loader's path."""
    windows = situation.environment.os.system == "Windows"
    links, folders = [], []
    for stray in strays:
        if not stray.path:
            continue
        folder, name = (ntpath if windows else posixpath).split(stray.path)
        if stray.wanted and stray.wanted != name and not windows:
            shared = stray.origin in ("system", "toolkit") and folder.startswith(("/usr/", "/lib"))
            links.append(Link(stray.path, f"{folder}/{stray.wanted}", as_root=shared))
        folders.append(folder)
    return (*links, AddLibraryFolders(tuple(dict.fromkeys(folders)))) if folders else ()


def supply(situation: Situation, keys: Sequence[str]) -> tuple[Text, tuple[Step, ...]]:
    """Advice and steps: use a copy that is on the machine, else NVIDIA's pip package."""
    environment, paddle = situation.environment, situation.paddle
    windows = environment.os.system == "Windows"
    paths = ntpath if windows else posixpath
    strays, requirements, by_hand = [], [], []
    for key in keys:
        stray, provider = environment.stray_libraries.get(key), _provider(situation, key)
        package = requirement_for(situation, key)
        # To install the wheel's own package again would not move it to where Paddle looks.
        is_own = stray and re.search(r"site-packages[/\\]nvidia[/\\]", stray.path or "")
        if package and brings_cuda(situation) and not is_own:
            requirements.append(package)
        elif stray:
            strays.append(stray)
        elif provider and paddle.path:
            requirements.append(provider.requirement)
            path = paths.join(paths.dirname(paddle.path), *provider.file.split("/"))
            strays.append(StrayLibrary(path, provider.opened_as))
        else:
            by_hand.append(f"{key} (pip: {package})" if package else key)
    wanted = tuple(dict.fromkeys(requirements))
    install = (Supply(wanted, again=brings_cuda(situation)),) if wanted else ()
    build = listed(
        f"{name} {one}" for name, one in (("CUDA", paddle.cuda), ("cuDNN", paddle.cudnn)) if one
    )
    variable = "PATH" if windows else "LD_LIBRARY_PATH"
    manual = Text(
        f"Install NVIDIA's {listed(by_hand)} for this wheel{build and f' ({build})'}, and put its "
        f"folder on {variable}.",
        f"请安装与该安装包{build and f'（{build}）'}匹配的 NVIDIA {listed(by_hand)}，"
        f"并把其目录加入 {variable}。",
    )
    from_pip = Text(f"Install {listed(wanted)} with pip.", f"请用 pip 安装 {listed(wanted)}。")
    parts = [manual if by_hand else None, from_pip if wanted else None]
    if environment.python.store and (strays or by_hand):
        parts.append(_NOT_FROM_STORE)
    return sentences([*parts, KEEP_SETTING if strays else None]), (
        *install,
        *reach(situation, strays),
    )


def _provider(situation: Situation, key: str) -> Provider | None:
    """A package that is known to serve a wheel which takes its libraries from the system."""
    cudnn = cudnn_wanted(situation, key)[:1] if key == "cudnn" else ()
    for provider in situation.matrix.entries("provider", Provider):
        suits = versions.fit(situation.paddle.cuda or "", provider.cuda, 2) is versions.Fit.YES
        same_cudnn = not cudnn or re.search(rf"(\.so\.|64_){cudnn[0]}\b", provider.file)
        here = (provider.library, provider.system) == (key, situation.environment.os.system)
        if suits and same_cudnn and here:
            return provider
    return None
