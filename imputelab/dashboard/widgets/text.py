"""Sentences on the page. Any of them may hold a user's words, which must stay words."""

import re
from collections.abc import Callable, Sequence

import streamlit as st


def plain(text: object) -> str:
    """Markdown that shows `text` as typed. The page's style sets code spans as ordinary type.

    >>> plain("![i](x.png) `a`")
    '`` ![i](x.png) `a` ``'
    """
    line = " ".join(str(text).split())
    longest = max((len(run) for run in re.findall("`+", line)), default=0)
    fence = "`" * (longest + 1)
    return f"{fence} {line} {fence}"


def finding(text: str) -> None:
    """What a chart shows, in plain words, to stand above it."""
    st.markdown(f"**{plain(text)}**")


def say(text: str) -> None:
    st.markdown(plain(text))


def note(text: str) -> None:
    st.caption(plain(text))


def notes(sentences: Sequence[str], shown: int = 2, each: Callable[[str], None] = note) -> None:
    """The first few, and the others folded away unless there is only one."""
    further = sentences[shown:] if len(sentences) > shown + 1 else ()
    for sentence in sentences[: len(sentences) - len(further)]:
        each(sentence)
    if further:
        st.expander(f"{len(further):,} {'more ' * bool(shown)}notes", type="compact").text(
            "\n".join(further)
        )


def flag(text: str) -> None:
    """A caution that takes one line."""
    st.markdown(f":orange[:material/warning:] {plain(text)}")


def caution(text: str) -> None:
    st.warning(plain(text))


def refusal(text: object) -> None:
    st.error(plain(text))
