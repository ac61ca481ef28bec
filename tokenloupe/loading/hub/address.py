"""Read a Hub name as people type or paste it."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from urllib.parse import unquote

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted
from tokenloupe.loading.catalog import CHECKPOINTS, model_name
from tokenloupe.loading.files import gguf_refusal
from tokenloupe.loading.subfolders import check_subfolder

HOST = re.compile(r"\s*(https?://)?(www\.)?(huggingface|hf)\.co/", re.IGNORECASE)
_NAME = re.compile(r"(?!.*(\.\.|--))(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_REVISION = re.compile(r"(?!.*\.\.)\w[\w./-]{0,200}", re.ASCII)
_PAGE = re.compile(
    r"(?P<name>[^/]+(/[^/]+)?)/(?P<view>tree|commit|blob|resolve|raw)/(?P<revision>refs/pr/\d+|[^/]+)/?(?P<path>.*)"
)


@dataclass(frozen=True)
class Address:
    name: str
    revision: str | None = None
    subfolder: str = ""

    def __str__(self) -> str:
        return f"{self.name}/{self.subfolder}".rstrip("/")

    def path(self, file: str) -> str:
        """The place of a tokenizer's file in the repository."""
        return f"{self.subfolder}/{file}".lstrip("/")

    def arguments(self) -> dict[str, object]:
        """What `from_pretrained` takes beside the name."""
        return {name: value for name, value in vars(self).items() if value and name != "name"}


def read_address(typed: str, revision: str | None = None, subfolder: str | None = None) -> Address:
    """Read `org/name`, `org/name/subfolder` or the address of any of the repository's pages."""
    text = typed.strip()
    if host := HOST.match(text):
        text = unquote(re.split("[?#]", text[host.end() :])[0])
    if re.search(r"(\.gguf|gguf:\w+)$", text, re.IGNORECASE):
        raise gguf_refusal(quoted(text, 100))
    if page := _PAGE.fullmatch(text := text.rstrip("/")):
        name, folder = page["name"], page["path"] if page["view"] == "tree" else page["path"].rpartition("/")[0]
        revision = revision or (None if page["revision"] == "main" else page["revision"])
    else:
        parts = text.split("/")
        name, folder = "/".join(parts[:2]), "/".join(parts[2:])
    if not _NAME.fullmatch(name):
        raise TokenloupeError(
            f"{quoted(text, 100)} is not a Hub name.",
            f"Names look like google-bert/bert-base-uncased.{suggestion(text)}",
        )
    if revision is not None and not _REVISION.fullmatch(str(revision)):
        raise TokenloupeError(f"{quoted(str(revision))} is not a revision.", "Give a branch, a tag or a commit hash.")
    return Address(name, revision, check_subfolder(subfolder or folder))


def suggestion(name: str) -> str:
    """A sentence that offers the picker's checkpoint with a name like this one, if there is one."""
    by_model = {model_name(checkpoint).lower(): checkpoint for checkpoint in CHECKPOINTS}
    close = get_close_matches(model_name(name[-100:]).lower(), by_model, n=1, cutoff=0.8)
    return f" Did you mean {by_model[close[0]]}?" if close and by_model[close[0]] != name else ""
