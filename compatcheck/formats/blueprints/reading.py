"""Telling the kinds of file apart by name."""

from __future__ import annotations

import re
from pathlib import Path

from compatcheck.base.errors import InputError
from compatcheck.formats.blueprints.blueprint import Action, Blueprint
from compatcheck.formats.requirement_files import read_requirements

_OTHER_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile", "Pipfile.lock")


def read_blueprint(name: str) -> Blueprint:
    path, blueprint = Path(name).expanduser(), Blueprint()
    suffix = path.suffix.lower()
    if suffix == ".toml":
        from compatcheck.formats.blueprints.pyproject import add_pyproject

        add_pyproject(blueprint, path)
    elif suffix in (".yml", ".yaml"):
        from compatcheck.formats.blueprints.conda import add_environment

        add_environment(blueprint, path)
    elif re.search("dockerfile|containerfile", path.name, re.IGNORECASE):
        from compatcheck.formats.blueprints.dockerfile import read_dockerfile

        return read_dockerfile(path)
    elif suffix in (".py", ".json", ".cfg", ".ipynb", ".sh") or path.name in _OTHER_LOCKS:
        raise InputError(
            f"{name}: not a requirements.txt, pyproject.toml, environment.yml or Dockerfile",
            f"{name}：不是 requirements.txt、pyproject.toml、environment.yml 或 Dockerfile",
        )
    else:
        blueprint.actions.append(Action("pip", read_requirements(path)))
    return blueprint
