from types import SimpleNamespace

import pytest

from imputelab import shell
from imputelab.shell import command_line


@pytest.mark.parametrize(
    ("word", "cmd", "powershell"),
    [
        (r"C:\data\wave-1.csv", r"C:\data\wave-1.csv", r"C:\data\wave-1.csv"),
        ("--ignore=id,notes", '"--ignore=id,notes"', '"--ignore=id,notes"'),
        ("--missing=-1.5", "--missing=-1.5", "--missing=-1.5"),
        ("R&D (2024).xlsx", '"R&D (2024).xlsx"', '"R&D (2024).xlsx"'),
        ("`pay $` ~ x", '"`pay $` ~ x"', "'`pay $` ~ x'"),
        ('--ignore="a,b"', '"--ignore=""a,b"""', "'--ignore=\"a,b\"'"),
        ("5%,10%", '"5"^%",10"^%""', '"5%,10%"'),
        ("a b\\", '"a b\\\\"', "'a b\\'"),
        ("", '""', '""'),
    ],
)
def test_words_are_quoted_for_the_shells_of_windows(word, cmd, powershell):
    assert (command_line([word], "cmd"), command_line([word], "powershell")) == (cmd, powershell)


@pytest.mark.parametrize(
    ("system", "variable", "expected"),
    [
        ("posix", "PROMPT", "posix"),
        ("nt", "PROMPT", "cmd"),
        ("nt", "MSYSTEM", "posix"),
        ("nt", "X", "powershell"),
    ],
)
def test_the_shell_is_told_by_what_it_exports(monkeypatch, system, variable, expected):
    monkeypatch.setattr(shell, "os", SimpleNamespace(name=system, environ={variable: "1"}))
    assert shell.users_shell() == expected
