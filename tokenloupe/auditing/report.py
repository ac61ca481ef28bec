"""An audit at one max length, as plain JSON."""

from dataclasses import asdict
from typing import Any

from tokenloupe.auditing.lengths import round_up
from tokenloupe.auditing.result import Audit
from tokenloupe.auditing.summary import DEFAULT_BATCH_SIZE, check_settings, group_rates, padding_costs, recommend

PERCENTILES = (50, 75, 90, 95, 99)
_PROBLEM_KINDS = ("blank", "empty", "malformed", "incomplete")


def to_dict(audit: Audit, max_length: int | None, batch_size: int = DEFAULT_BATCH_SIZE) -> dict[str, Any]:
    check_settings(max_length, batch_size, audit.special_tokens)
    lengths, advice = audit.lengths, recommend(audit)
    return {
        "checkpoint": audit.checkpoint,
        "columns": asdict(audit.columns) | {"groups": list(audit.columns.groups)},
        "rows": lengths.rows,
        "tokens": lengths.tokens,
        "length": {
            "min": lengths.percentile(0),
            **{f"p{percent}": lengths.percentile(percent) for percent in PERCENTILES},
            "max": lengths.longest,
            "mean": round(lengths.tokens / lengths.rows, 2),
        },
        **asdict(lengths.loss(max_length)),
        "unknown_tokens": audit.unknown_tokens,
        "unknown_rows": int((audit.rows.unknowns > 0).sum()),
        "model_limit": audit.model_limit,
        "recommendation": asdict(advice.loss) | {"reason": advice.reason},
        "losses": [asdict(lengths.loss(length)) for length in _lengths_to_compare(audit, max_length)],
        "histogram": [asdict(one) for one in lengths.histogram(20)],
        "groups": {
            grouping.column: {
                rates.value: {name: value for name, value in vars(rates).items() if name != "value"}
                for rates in group_rates(audit, grouping, max_length)
            }
            for grouping in audit.groupings
        },
        "unknown_words": [asdict(word) for word in audit.words.unknown],
        "fragmented_words": [asdict(word) | {"tokens": list(word.tokens)} for word in audit.words.fragmented],
        "words_complete": audit.words.complete,
        "batch_size": batch_size,
        "padding": {
            name: asdict(cost) | {"waste": round(cost.waste, 4)}
            for name, cost in padding_costs(audit, max_length, batch_size).items()
        },
        "duplicates": [asdict(overlap) for overlap in audit.overlaps],
        "problem_counts": dict.fromkeys(_PROBLEM_KINDS, 0) | dict(audit.problem_counts),
        "problems": [asdict(problem) for problem in audit.problems],
        "notes": list(audit.notes),
        "method": audit.method,
    }


def _lengths_to_compare(audit: Audit, max_length: int | None) -> list[int]:
    """Powers of two up to the longest row, with the recommended length and the chosen one."""
    whole = round_up(audit.lengths.longest)
    powers = [2**power for power in range(3, whole.bit_length()) if 2**power >= audit.lengths.percentile(10)]
    lengths = {*powers, whole, recommend(audit).max_length, max_length or whole}
    return sorted(length for length in lengths if length > audit.special_tokens)
