"""Settings that have no effect in the call that they were given to."""

from collections.abc import Iterator

from tokenloupe.core.errors import Fix
from tokenloupe.core.settings import DEFAULTS
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding, Rule

# People set these once for all their calls, so it is no mistake when one call does not need them.
_STANDING = ("padding_side", "pad_token", "truncation_side")


def setting_ignored(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    reasons = dict(_reasons(tokenizer, encoded))
    if not reasons:
        return None
    names = list(reasons)
    kept = {name: getattr(encoded.settings, name) for name in encoded.overruled_settings}
    return Finding(
        "setting-ignored",
        f"{listing(names)} {'has' if len(names) == 1 else 'have'} no effect in this call.",
        " ".join(dict.fromkeys(reasons.values())),
        fixes=(Fix(f"Leave out {listing(names, 2)}", {name: DEFAULTS[name] for name in names} | kept),),
        severity="note" if set(names) <= set(_STANDING) or encoded.kind == "ids" else "warning",
    )


def _reasons(tokenizer: LoadedTokenizer, encoded: Encoded) -> Iterator[tuple[str, str]]:
    settings, changed = encoded.settings, encoded.settings.changed()
    unused: list[str]
    yield from ((name, "A chat template writes the special tokens itself.") for name in encoded.overruled_settings)
    if encoded.kind == "ids":
        if not encoded.expected:
            yield from ((name, "Given IDs are shown as they are. Settings apply only to a text.") for name in changed)
        return
    if settings.padding in (False, "do_not_pad"):
        unused = [name for name in ("pad_to_multiple_of", "padding_side", "pad_token") if name in changed]
        yield from ((name, "Nothing is padded unless padding is set too.") for name in unused)
    if not encoded.plan.truncation and settings.truncation in (None, False, "do_not_truncate"):
        unused = [name for name in ("return_overflowing_tokens", "stride", "truncation_side") if name in changed]
        yield from ((name, "Nothing is cut unless truncation is set too.") for name in unused)
    elif settings.return_overflowing_tokens and "windows" in tokenizer.lacks:
        unused = [name for name in ("return_overflowing_tokens", "stride") if name in changed]
        yield from ((name, "A tokenizer with no Rust backend makes no windows.") for name in unused)
    elif settings.stride and not settings.return_overflowing_tokens:
        yield "stride", "A stride is the overlap of windows, which need return_overflowing_tokens."


RULES = {"setting-ignored": Rule("warning", "A setting has no effect", on_any=setting_ignored)}
