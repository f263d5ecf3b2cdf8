"""Commands for the user to paste, quoted for the shell that they have."""

import os
import re
import shlex
from collections.abc import Iterable
from typing import Literal

Shell = Literal["posix", "powershell", "cmd"]

_PLAIN_ON_WINDOWS = re.compile(r"[\w.:/\\+][\w.:/\\+=-]*|-o|--[\w.:/\\+=-]+")


def users_shell() -> Shell:
    """On Windows, Git Bash exports MSYSTEM and cmd exports PROMPT. PowerShell leaves no sign."""
    if os.name != "nt" or "MSYSTEM" in os.environ:
        return "posix"
    return "cmd" if "PROMPT" in os.environ else "powershell"


def command_line(words: Iterable[str], shell: Shell | None = None) -> str:
    """
    >>> for shell in ("posix", "powershell", "cmd"):
    ...     print(command_line(["imputelab", "triage", "Jo's $5 survey.csv"], shell))
    imputelab triage 'Jo'"'"'s $5 survey.csv'
    imputelab triage 'Jo''s $5 survey.csv'
    imputelab triage "Jo's $5 survey.csv"
    """
    shell = shell or users_shell()
    if shell == "posix":
        return shlex.join(words)
    quoted = _for_cmd if shell == "cmd" else _for_powershell
    return " ".join(w if _PLAIN_ON_WINDOWS.fullmatch(w) else quoted(w) for w in words)


def _for_cmd(word: str) -> str:
    # A doubled quote, unlike \", leaves cmd inside the quotes, where & and > mean nothing.
    inner = re.sub(r'(\\*)("|$)', lambda found: found[1] * 2 + found[2] * 2, word)
    # %NAME% is expanded even in quotes. Outside them, a caret spoils the name and is then dropped.
    if word.count("%") > 1:
        inner = re.sub(r"(\\*)%", r'\1\1"^%"', inner)
    return f'"{inner}"'


def _for_powershell(word: str) -> str:
    # Double quotes read the same in cmd, should the shell have been mistaken.
    if not re.search(r'[$`"“”„]|\\$', word):
        return f'"{word}"'
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
