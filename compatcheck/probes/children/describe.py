"""Prints, as JSON, what only the checked interpreter knows about itself."""

import json
import os
import site
import struct
import sys

_CS_GNU_LIBC_VERSION = 2  # Python 2.7 does not know it by name


def _glibc():
    # type: () -> str | None
    version = None
    if sys.platform.startswith("linux"):
        try:
            version = os.confstr(_CS_GNU_LIBC_VERSION)
        except OSError:  # musl
            pass
    return version.split()[1] if version and version.startswith("glibc ") else None


def _machine():
    # type: () -> str
    if sys.platform == "win32":
        # The build's architecture, which on an ARM machine may be an emulated one.
        for sign, machine in (("AMD64", "x86_64"), ("ARM64", "arm64")):
            if sign in sys.version:
                return machine
        return "x86"
    return os.uname()[4]


def _folder():
    # type: () -> list[str]
    try:
        return [os.getcwd()]
    except OSError:  # it was deleted
        return []


def describe(path):
    # type: (list[str]) -> dict[str, object]
    return {
        "executable": sys.executable,
        "version": "{0}.{1}.{2}".format(*sys.version_info),
        "bits": struct.calcsize("P") * 8,
        "machine": _machine(),
        "prefix": sys.prefix,
        "base_prefix": getattr(sys, "real_prefix", getattr(sys, "base_prefix", sys.prefix)),
        "path": [os.path.abspath(entry) for entry in path if _folder() or os.path.isabs(entry)],
        "user_site": site.USER_SITE if site.ENABLE_USER_SITE else None,
        "glibc": _glibc(),
        "built_in": " ".join(sys.builtin_module_names),
    }


def job_path():
    # type: () -> list[str]
    """The path of a script in the working folder, which takes the place of this script's."""
    if getattr(sys.flags, "safe_path", False) or getattr(sys.flags, "isolated", False):
        return list(sys.path)
    return _folder() + sys.path[1:]


if __name__ == "__main__":
    sys.stdout.write("\n" + json.dumps(describe(job_path())) + "\n")
