"""Choose the languages of a translation tokenizer, such as mBART's, NLLB's or M2M100's."""

from dataclasses import replace
from difflib import get_close_matches

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted


def with_languages(tokenizer: LoadedTokenizer, src_lang: str | None, tgt_lang: str | None) -> LoadedTokenizer:
    """A cheap copy that marks texts with `src_lang` and targets with `tgt_lang`. None keeps the present choice."""
    chosen = {name: code for name, code in (("src_lang", src_lang), ("tgt_lang", tgt_lang)) if code is not None}
    if not chosen:
        return tokenizer
    private = tokenizer.private_pretrained()
    for name, code in chosen.items():
        _check_language(tokenizer, name, code)
        setattr(private, name, code)
    origin = replace(tokenizer.origin, options={**tokenizer.origin.options, **chosen})
    return replace(tokenizer, pretrained=private, origin=origin)


def _check_language(tokenizer: LoadedTokenizer, name: str, code: str) -> None:
    """transformers would mark the text with the unknown token, and say nothing."""
    codes = tokenizer.languages
    if not codes:
        raise TokenloupeError(f"{tokenizer.name} has no language codes, so {name} would do nothing.", "Leave it out.")
    if code not in codes:
        close = [one for one in codes if one.startswith(code[:2].lower())] or get_close_matches(code[:20], codes)
        advice = f"The nearest are {listing(close)}" if close else f"It has {listing(codes)}"
        raise TokenloupeError(f"{tokenizer.name} has no language {quoted(code)} for {name}.", f"{advice}.")
