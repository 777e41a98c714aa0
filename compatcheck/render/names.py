"""Where people's and machines' names stand in text, and which names are also ordinary words."""

from __future__ import annotations

import re

_NAME = r"[^\s/\\\"'`:;,<>()\[\]{}|，。；：（）]+(?:'[^\W\d]\w+)?"
# A Windows name may hold spaces. A separator, a quote or a capital shows that it goes on.
_SPACED = rf"{_NAME}(?:(?: {_NAME}){{1,3}}(?=[\\/]|[\"'](?!\w))|(?: (?-i:[A-Z])[a-z]+\b){{0,3}})"
# Folders of homes: /home/users/NAME, /home/ad.corp.com/NAME, /home/ssd1/NAME.
_GROUP = (
    r"(?:users|people|staff|students?|members|local|(?:ssd|hdd|nvme|disk|data|users?)\d+"
    r"|[\w.-]+\.(?:com|org|net|edu|gov|cn|local|lan|corp|internal))/"
)
ANY_HOME = (
    rf"(?i)(?P<windows>\b[A-Z]:[\\/]+(?:Users|Documents and Settings|用户)[\\/]+"
    rf"|(?:/mnt|/cygdrive|(?<![\w.~>-]))/[a-z]/Users/)(?!Public\b)(?P<spaced>{_SPACED})"
    rf"|(?P<posix>(?<![\w.~>-])/Users/|(?:/homes?\d*/|\\+home\\+|(?<=\w)/users/|/run/media/)"
    rf"(?:{_GROUP}(?=[^\s/<])){{0,2}})(?!{_GROUP}<)(?P<name>{_NAME})"
)
HOME_KEYWORDS = ("home", "users", "settings", "用户", "/media/")
PROMPT = r"(?<![\w.-])([\w.-]+)@([\w.-]+)(?=: ?[~/]| [^\s\]]+\][$#]| \S+ %| MINGW|'s password)"
MAIL = (
    r"(?<![\w.+<-])(?!git@)[\w.+-]+"
    r"(?=@[A-Za-z\d][\w.-]*\.(?:com|org|net|edu|gov|cn|io)\b(?![.\w]\w))"
)
NCCL_PREFIX = r"(?<![\w.-])[\w.-]+(?=:\d+:\d+ \[\d+\] )"

# A user or a machine may be called any of these, and in a path they still mean something else.
ORDINARY = frozenset(
    """
    bin build compat conda cuda cudnn data dev env envs etc gpu home include lib lib64 libs linux
    local localhost mnt nvidia opt paddle python python3 root run share src stubs sys system tmp
    user users usr var venv windows work
    """.split()  # noqa: SIM905
)
# A machine is often named for its card or its system.
_PRODUCT = (
    r"(?i)(?:[abhlptv]|rtx|gtx|cu|cuda|cp|py|python|sm|ubuntu|centos|win|arm|aarch|x86)?[_-]?"
    r"\d{1,4}(?:[_-]?(?:ti|[ds]|sxm\d?|pcie|\d\dgb?))*|\d{5}"
)
# People also keep projects and installs directly in /home.
_SOFTWARE = r"(?i)paddle|conda|cuda|python|env|ocr|yolo|model|work|project|soft|test|tools|\.py$"


def is_distinctive(name: str) -> bool:
    return name.lower() not in ORDINARY and (len(name) > 2 or not name.isascii())


def is_no_word(name: str) -> bool:
    """Whether the name can be replaced wherever it stands."""
    plain = name.isascii() and name.isalpha()
    return is_distinctive(name) and not plain and not re.fullmatch(_PRODUCT, name)


def may_be_a_person(folder: str) -> bool:
    return is_distinctive(folder) and not re.search(_SOFTWARE, folder)


def as_word(name: str) -> str:
    return rf"(?i)(?<![^\W_])(?<!<){re.escape(name)}(?![^\W_])"


def in_a_path(name: str) -> str:
    """Also as a part of a folder's name: zhangsan01, zhangsanWork. A short name needs an edge."""
    long = len(name) >= 6 and name.isascii()
    before = "" if long else r"(?<![^\W\d_])"
    after = "" if long else r"(?![a-z])" if name.isascii() else r"(?![^\W\d_])"
    return rf"<[a-z-]+>|{before}((?i:{re.escape(name)})){after}"


def as_user(name: str) -> str:
    """Outside a path, a name that is also a word is replaced only where it must be a name."""
    escaped = re.escape(name)
    must = rf"(?<![\w<.-]){escaped}(?=@\w)|(?<=[Uu]ser[ =]){escaped}(?=[,:;]|$)"
    if not is_distinctive(name):
        return must
    leads = (
        "user=",
        "user:",
        "name=",
        "user: ",
        "user ['\"]",
        "user=['\"]",
        "user['\"]: ['\"]",
        "~",
    )
    return rf"{must}|(?i:{_after(leads)}){escaped}\b"


def as_host(name: str) -> str:
    escaped, leads = re.escape(name), ("@", "://", "[Hh]ost[ =]", "node ")
    return rf"(?:{_after(leads)}){escaped}\b(?![.-]\w)|(?<=\[){escaped}(?=:\d)"


def _after(leads: tuple[str, ...]) -> str:
    return "|".join(f"(?<={one})" for one in leads)
