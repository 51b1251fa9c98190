"""Makes the text of users, their programs and servers fit to show."""

import re

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# A value that starts with $ only says where the password is, and a replay needs that.
PASSWORD = re.compile(
    r"""(://[^\s:/]*:)(?!\$|\d+/)\S+(?=@)"""  # In a URL.
    r"""|((?:password|passwd|_pass|_pwd|_auth)\\?["']?\s*[=:]\s*|--pass(?:word)?\s+|-cli\s(?:[^;&|]*\s)?-a\s+)"""
    r"""(?!"?\$)(?:\\?"[^"]*"|'[^']*'|[^\s"';&|]+)""",
    re.IGNORECASE,
)


def without_passwords(text: str) -> str:
    return PASSWORD.sub(lambda match: f"{match[1] or match[2]}***", COLOUR.sub("", text))


def printable(text: str, keep: str = "") -> str:
    """One line that no terminal obeys, and that XML can hold."""
    return "".join(letter if letter.isprintable() or letter in keep else " " for letter in text)


def shown(text: str) -> str:
    return printable(without_passwords(text))
