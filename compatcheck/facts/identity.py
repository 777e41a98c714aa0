"""Who runs the check, and the marks that stand for them in a report."""

from typing import NamedTuple

# What redaction leaves in a path.
HOME, USER, HOST = "~", "<user>", "<host>"
SOMEONE = "<someone>"  # another user, whom no shell can name


class Identity(NamedTuple):
    home: str = ""
    user: str = ""
    host: str = ""
