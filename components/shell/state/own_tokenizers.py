"""The tokenizers that a visitor has uploaded, built or edited. Only the visitor can remove one."""

from itertools import count

from pydantic import InstanceOf

from components.shell.resources import tokenizer_store
from components.shell.state import State, unsaved
from components.shell.state.uploads import UploadsState
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.describing.parts import read_parts
from tokenloupe.findings.subjects.tokenizer_file import read_file_variant

MAX_OWN = 8
SUFFIX = " (yours)"


class OwnTokenizers(State):
    by_name: dict[str, InstanceOf[LoadedTokenizer]] = unsaved(dict)

    def add(self, tokenizer: LoadedTokenizer) -> str:
        """Keep a tokenizer, and return its name in the picker. If another has that name, add a number to it."""
        names = (f"{tokenizer.name}{'' if number == 1 else f' #{number}'}{SUFFIX}" for number in count(1))
        name = next(name for name in names if name not in self.by_name or _is_same(self.by_name[name], tokenizer))
        if name not in self.by_name:
            self.check_room()
            tokenizer_store.admit_private(tokenizer)
            tokenizer.derived(read_file_variant)  # This is slow and cached, so do it before a keystroke needs it.
            self.by_name[name] = tokenizer
            UploadsState.current().remember(name, name.removesuffix(SUFFIX))
        return name

    def remove(self, name: str) -> None:
        self.by_name.pop(name, None)
        UploadsState.current().forget(name)

    def check_room(self) -> None:
        if len(self.by_name) >= MAX_OWN:
            raise TokenloupeError(
                f"You have {MAX_OWN} tokenizers of your own, which is the limit.",
                "Remove one in the sidebar of the Tokenizer page, saving it first if you still need it.",
            )


def _is_same(first: LoadedTokenizer, second: LoadedTokenizer) -> bool:
    return first is second or (first.facts == second.facts and first.derived(read_parts) == second.derived(read_parts))
