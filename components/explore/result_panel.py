"""A live panel under the tokens, which draws from the same result as they do."""

from collections.abc import Callable

from components.explore import kinds
from components.explore.latest import latest
from components.shell import live
from components.widgets import paragraph
from components.widgets.panel import panel
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.result import Encoded


def result_panel(
    tokenizer: LoadedTokenizer, draw: Callable[[Encoded], None], *, key: str, is_quiet: bool = False
) -> None:
    """While there is no result, it says so. With `is_quiet`, it leaves that to another panel."""

    def fill() -> None:
        live.comes_second()
        if kinds.current().may_use_a_template:
            live.may_wait()
        try:
            result = latest(tokenizer).result
        except TokenloupeError:
            if not is_quiet:
                paragraph.caption("This needs a result. See the message above.", key=f"{key}_no_result")
        else:
            draw(result)

    panel(fill, key=f"{key}_panel")
