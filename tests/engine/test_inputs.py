"""Conversations, completions, batches and logged IDs of the kinds that people report, each with its right values."""

import json

import pytest

from tests.support import cases, loaded

CASES = cases("inputs")
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


def inspect(case, **changes):
    return getattr(loaded(case["checkpoint"]), case["call"])(*case["args"], **case.get("kwargs", {}) | changes)


@each_case
def test_rows(case):
    result = inspect(case).to_dict()
    assert json.loads(json.dumps(result)) == result
    assert [row["input_ids"] for row in result["rows"]] == case["input_ids"]
    assert [row["labels"] for row in result["rows"]] == case.get("labels", [None] * len(result["rows"]))


@each_case
def test_snippet_gives_the_same_rows(case):
    scope = {}
    exec(inspect(case).snippet, scope)
    for column in ("input_ids", "labels"):
        rows = case.get(column, [None])
        assert scope["encoding"].get(column) in (rows, rows[0])
