"""Try a finding's fixes before they are offered, so that a click leads to a result and not to an error.

The texts' lengths are known by now, so trying is arithmetic: nothing is tokenized again.
"""

from collections.abc import Mapping
from dataclasses import replace

from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.settings import DEFAULTS
from tokenloupe.encoding.budget import make_budgets
from tokenloupe.encoding.plan import make_plan
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding, Place


def with_working_fixes(encoded: Encoded, finding: Finding) -> Finding:
    if not finding.fixes:
        return finding
    # An edit of the boxes cannot reach what a template wrote, or what lies across two of them.
    edits_all_text = [fix for fix in finding.fixes if any(edit.box is None for edit in fix.edits)]
    unreachable = edits_all_text if edits_all_text and not all(_is_typed(encoded, at) for at in finding.places) else []
    tried = (_complete(encoded, fix) for fix in finding.fixes if fix not in unreachable)
    return replace(finding, fixes=tuple(fix for fix in tried if fix))


def _is_typed(encoded: Encoded, at: Place) -> bool:
    if not encoded.input.trained_part:
        return True
    span = encoded.box_span(at.sequence_id, at.start, at.end, at.sample)
    return span is not None and span.end - span.start == at.end - at.start


def _complete(encoded: Encoded, fix: Fix) -> Fix | None:
    """Add whatever else a fix needs, as in "Truncate to 8 and set stride to 5". Return None if it cannot work."""
    has_no_pair = encoded.target or any(len(sample) == 1 for sample in encoded.call_texts.samples)
    may_add_tokens = fix.edits or fix.changes.get("split_special_tokens") or fix.changes.get("sanitize_control_tokens")
    if may_add_tokens and has_no_pair and encoded.settings.truncation == "only_second":
        fix = replace(fix, changes={**fix.changes, "truncation": "longest_first"})
    try:
        _try(encoded, fix.changes)
    except TokenloupeError as error:
        further = next((one for one in error.fixes if one.changes.keys().isdisjoint(fix.changes)), None)
        if further is None:
            return None
        label = f"{fix.label} and {further.label[0].lower()}{further.label[1:]}"
        return _complete(encoded, Fix(label, {**fix.changes, **further.changes}, fix.edits))
    return fix


def _try(encoded: Encoded, changes: Mapping[str, object]) -> None:
    changes = {name: value for name, value in changes.items() if name in DEFAULTS}
    if not changes or encoded.kind == "ids":
        return
    settings = encoded.settings.updated(changes)
    for part in filter(None, (encoded, encoded.target)):
        plan = make_plan(part.tokenizer, settings, part.call_texts)
        if part.tokenizer.has_backend:
            lengths: list[list[int]] = [[] for _ in part.call_texts.samples]
            for segment in part.segments:
                lengths[segment.sample].append(len(segment.input_ids))
            make_budgets(part.tokenizer, lengths, settings, plan, part.call_texts.is_batch)
