"""Try a finding's fixes before they are offered, so that a click leads to a result and not to an error.

The texts' lengths are known by now, so trying is arithmetic: nothing is tokenized again.
"""

from collections.abc import Mapping
from dataclasses import replace

from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.settings import DEFAULTS
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.budget import make_budgets
from tokenloupe.encoding.plan import make_plan
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding


def with_working_fixes(tokenizer: LoadedTokenizer, encoded: Encoded, finding: Finding) -> Finding:
    tried = (_complete(tokenizer, encoded, fix) for fix in finding.fixes)
    return replace(finding, fixes=tuple(fix for fix in tried if fix))


def _complete(tokenizer: LoadedTokenizer, encoded: Encoded, fix: Fix) -> Fix | None:
    """The fix, joined by whatever else it needs: "Truncate to 8 and set stride to 5". None if it cannot work."""
    try:
        _try(tokenizer, encoded, fix.changes)
    except TokenloupeError as error:
        further = next((one for one in error.fixes if one.changes.keys().isdisjoint(fix.changes)), None)
        if further is None:
            return None
        label = f"{fix.label} and {further.label[0].lower()}{further.label[1:]}"
        return _complete(tokenizer, encoded, Fix(label, {**fix.changes, **further.changes}))
    return fix


def _try(tokenizer: LoadedTokenizer, encoded: Encoded, changes: Mapping[str, object]) -> None:
    settings = encoded.settings.updated({name: value for name, value in changes.items() if name in DEFAULTS})
    if not encoded.segments:
        return
    plan = make_plan(tokenizer, settings, encoded.inputs)
    if tokenizer.has_backend:
        lengths: list[list[int]] = [[] for _ in encoded.inputs.samples]
        for segment in encoded.segments:
            lengths[segment.sample].append(len(segment.input_ids))
        make_budgets(tokenizer, lengths, settings, plan, encoded.inputs.is_batch)
