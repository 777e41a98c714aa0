"""Who runs the check, and the marks that stand for them in a report."""

from typing import NamedTuple, Tuple

# What redaction leaves in a path.
HOME, USER, HOST = "~", "<user>", "<host>"
SOMEONE = "<someone>"  # a name that no shell can give back
# Under sudo, su or a container's root, these differ from the account's name.
LOGIN, SUDO_USER, HOME_NAME = "<login>", "<sudo-user>", "<home-name>"
SHORT_HOST = "<short-host>"

# How each shell gets a name back. In sh the word must stand inside double quotes.
IN_SH = {
    HOME: "$HOME",
    USER: "$(id -un)",
    HOST: "$(uname -n)",
    LOGIN: "${USER:-$LOGNAME}",
    SUDO_USER: "${SUDO_USER:-$(id -un)}",
    HOME_NAME: "${HOME##*/}",
    SHORT_HOST: "$(uname -n | cut -d. -f1)",
}
IN_CMD = {HOME: "%USERPROFILE%", USER: "%USERNAME%", HOST: "%COMPUTERNAME%"}
IN_POWERSHELL = {
    HOME: "${HOME}",
    USER: "$([Environment]::UserName)",
    HOST: "$([Environment]::MachineName)",
}


class Identity(NamedTuple):
    home: str = ""
    user: str = ""  # as `id -un` or %USERNAME% gives it
    host: str = ""
    aliases: Tuple[Tuple[str, str], ...] = ()  # the person's other names, each with its mark
