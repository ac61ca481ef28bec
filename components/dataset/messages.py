"""The audit's messages as the page words them: it has controls where the command has flags."""

import re

_FLAG = re.compile(r" \(--[a-z-]+[^)]*\)")
_READING_FLAG = re.compile(r"\(--(format|encoding|delimiter|header-line|quotes|sheet)\b")


def for_the_page(message: str) -> str:
    where = " See Reading options in the sidebar." if _READING_FLAG.search(message) else ""
    return _FLAG.sub("", message) + where


def is_about_reading(message: str) -> bool:
    return bool(_READING_FLAG.search(message))
