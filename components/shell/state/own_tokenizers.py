"""The tokenizers that a visitor has uploaded, built or edited. Only the visitor can remove one."""

from contextlib import suppress
from itertools import count
from zlib import crc32

from pydantic import BaseModel, Field, InstanceOf

from components.shell.resources import tokenizer_store
from components.shell.state import State, unsaved, visit
from components.shell.state.build import BuildState
from components.shell.state.uploads import UploadsState
from tokenloupe.building.built import Built, build
from tokenloupe.building.corpus import Corpus
from tokenloupe.building.recipe import Recipe
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.describing.parts import read_parts
from tokenloupe.findings.subjects.tokenizer_file import read_file_variant

MAX_OWN = 8
SUFFIX = " (yours)"


class KeptRecipe(BaseModel):
    """All that is needed to train a vocabulary again."""

    recipe: Recipe
    leak: bool
    checksum: int
    """Of the entries. Another version of the trainer could give other IDs, which must not pass for the old ones."""
    place: int = Field(ge=0, lt=MAX_OWN)
    """Its texts are in two boxes with this number, because a box goes to the browser only when it changes."""

    @property
    def boxes(self) -> tuple[str, str]:
        return f"built_{self.place}_training", f"built_{self.place}_held_out"


class OwnTokenizers(State):
    by_name: dict[str, InstanceOf[LoadedTokenizer]] = unsaved(dict)
    recipes: dict[str, KeptRecipe] = Field({}, max_length=MAX_OWN)
    """For each that was built here, by name, how it is built again after a reload."""

    def add(self, tokenizer: LoadedTokenizer) -> str:
        """Keep a tokenizer, and return its name in the picker. If another has that name, add a number to it."""
        names = (f"{tokenizer.name}{'' if number == 1 else f' #{number}'}{SUFFIX}" for number in count(1))
        name = next(name for name in names if name not in self.by_name or _is_same(self.by_name[name], tokenizer))
        if name not in self.by_name:
            self._keep(name, tokenizer)
        return name

    def add_built(self, built: Built) -> str:
        if (name := self.add(built.tokenizer)) not in self.recipes:
            place = min(set(range(MAX_OWN)) - {kept.place for kept in self.recipes.values()})
            kept = self.recipes[name] = KeptRecipe(
                recipe=built.recipe, leak=built.leak, checksum=_checksum(built), place=place
            )
            for box, texts in zip(kept.boxes, (built.corpus.training, built.corpus.held_out), strict=True):
                visit.set_text(box, "\n".join(texts))
        return name

    def build_lost(self) -> None:
        """Train again what a reload or a restart has lost. One that cannot be is reported as any lost upload is."""
        for name in [name for name in self.recipes if name not in self.by_name]:
            kept = self.recipes[name]
            # Runs can overlap, and one visitor must not take every worker.
            with BuildState.current().training_lock, suppress(TokenloupeError):
                if name in self.by_name:
                    continue
                built = build(kept.recipe, Corpus.from_lines(*map(visit.get_text, kept.boxes)), leak=kept.leak)
                if _checksum(built) == kept.checksum:
                    self._keep(name, built.tokenizer)
            if name not in self.by_name:
                self.recipes.pop(name, None)

    def _keep(self, name: str, tokenizer: LoadedTokenizer) -> None:
        self.check_room()
        tokenizer_store.admit_private(tokenizer)
        tokenizer.derived(read_file_variant)  # This is slow and cached, so do it before a keystroke needs it.
        self.by_name[name] = tokenizer
        UploadsState.current().remember(name, name.removesuffix(SUFFIX))

    def remove(self, name: str) -> None:
        self.by_name.pop(name, None)
        for box in self.recipes.pop(name).boxes if name in self.recipes else ():
            visit.set_text(box, "")
        UploadsState.current().forget(name)

    def check_room(self) -> None:
        if len(self.by_name) >= MAX_OWN:
            raise TokenloupeError(
                f"You have {MAX_OWN} tokenizers of your own, which is the limit.",
                "Remove one in the sidebar of the Tokenizer page, saving it first if you still need it.",
            )


def _checksum(built: Built) -> int:
    return crc32("\n".join(built.entries).encode())


def _is_same(first: LoadedTokenizer, second: LoadedTokenizer) -> bool:
    return first is second or (first.facts == second.facts and first.derived(read_parts) == second.derived(read_parts))
