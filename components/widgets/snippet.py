"""The Python that gives a result without Tokenloupe."""

from collections.abc import Callable

from components.widgets import paragraph
from components.widgets.code_block import python_block
from components.widgets.downloads import download_button
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.snippet import write_snippet

_MAX_SHOWN_CHARACTERS = 20_000


def snippet_view(result: Encoded, about: str, *, key: str) -> None:
    snippet = write_snippet(result)
    if len(snippet) <= _MAX_SHOWN_CHARACTERS:
        paragraph.caption(about, key=f"{key}_about")
        python_block(snippet, key=key)
    else:
        paragraph.caption("The code holds your input, which is too long to show here.", key=f"{key}_about")


def snippet_download(result: Callable[[], Encoded]) -> None:
    download_button("Download the code", lambda: write_snippet(result()), "tokenize_text.py", "text/x-python")
