"""How to get a native library to where Paddle's loader finds it."""

from __future__ import annotations

import ntpath
import posixpath
from typing import Sequence

from compatcheck.base import versions
from compatcheck.base.text import Text, sentences
from compatcheck.facts.gpus import StrayLibrary
from compatcheck.matrix.entries import Provider
from compatcheck.rules.base import listed
from compatcheck.rules.steps import AddLibraryFolders, Link, Step, Supply
from compatcheck.situation.situating import Situation

KEEP_SETTING = Text(
    "Put the line that sets the path in your shell's profile or job script to keep it.",
    "请把设置路径的那一行写入 shell 配置文件或任务脚本，使其长期生效。",
)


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
        pinned, provider = _pinned(situation, key), _provider(situation, key)
        if pinned:
            requirements.append(pinned)
        elif key in environment.stray_libraries:
            strays.append(environment.stray_libraries[key])
        elif provider and paddle.path:
            requirements.append(provider.requirement)
            path = paths.join(paths.dirname(paddle.path), *provider.file.split("/"))
            strays.append(StrayLibrary(path, provider.opened_as))
        else:
            by_hand.append(key)
    install = (Supply(tuple(requirements), again=bool(paddle.pip_cuda)),) if requirements else ()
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
    from_pip = Text("NVIDIA publishes it for pip.", "NVIDIA 提供了可用 pip 安装的版本。")
    parts = [manual if by_hand else None, from_pip if requirements else None]
    return sentences([*parts, KEEP_SETTING if strays else None]), (
        *install,
        *reach(situation, strays),
    )


def _pinned(situation: Situation, key: str) -> str | None:
    """The nvidia-* package that the installed wheel itself asks for."""
    prefix = "nvidia-cuda-runtime" if key == "cudart" else f"nvidia-{key}"
    declared = situation.environment.requirements.get("paddlepaddle-gpu", ())
    return next((line for line in declared if line.startswith(prefix)), None)


def _provider(situation: Situation, key: str) -> Provider | None:
    for provider in situation.matrix.entries("provider", Provider):
        suits = versions.fit(situation.paddle.cuda or "", provider.cuda, 2) is versions.Fit.YES
        if suits and (provider.library, provider.system) == (key, situation.environment.os.system):
            return provider
    return None
