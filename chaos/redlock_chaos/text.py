"""Makes the text of users, their programs and servers fit to show."""

import re

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
PASSWORD = re.compile(
    r"""(://[^\s:/@]*:)[^\s]+(?=@)"""  # In a URL.
    r"""|((?:password|passwd|_pwd|_auth)["']?\s*[=:]\s*|--pass(?:word)?\s+)(?:"[^"]*"|'[^']*'|[^\s"']+)""",
    re.IGNORECASE,
)


def without_passwords(text: str) -> str:
    return PASSWORD.sub(lambda match: f"{match[1] or match[2]}***", text)


def printable(text: str, keep: str = "") -> str:
    """One line that no terminal obeys, and that XML can hold."""
    return "".join(letter if letter.isprintable() or letter in keep else " " for letter in COLOUR.sub("", text))


def shown(text: str) -> str:
    return printable(without_passwords(text))
