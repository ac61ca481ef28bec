"""Conversations, completions, batches and logged IDs of the kinds that people report, each with its right values."""

import json

import pytest

from tests.support import cases, loaded

CASES = cases("inputs")
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


def inspect(case, **changes):
    return getattr(loaded(case["checkpoint"]), case["call"])(*case["args"], **case.get("kwargs", {}) | changes)


@pytest.mark.slow
@each_case
def test_rows(case):
    result = inspect(case).to_dict()
    assert json.loads(json.dumps(result)) == result
    assert [row["input_ids"] for row in result["rows"]] == case["input_ids"]
    assert [row["labels"] for row in result["rows"]] == case.get("labels", [None] * len(result["rows"]))


@pytest.mark.slow
@each_case
def test_snippet_gives_the_same_rows(case):
    scope = {}
    exec(inspect(case).snippet, scope)
    for column in ("input_ids", "labels"):
        rows = case.get(column, [None])
        assert scope["encoding"].get(column) in (rows, rows[0])


@each_case
def test_findings(case):
    findings = inspect(case).to_dict()["findings"]
    codes = {finding["code"] for finding in findings}
    assert codes >= set(case.get("findings", [])) and codes.isdisjoint(case.get("absent", []))
    serious = {finding["code"] for finding in findings if finding["severity"] != "note"}
    assert serious <= set(case.get("findings", [])), "one cause gives one finding"
    for finding in findings:
        for fix in finding["fixes"]:
            assert finding["code"] not in {one.code for one in inspect(case, **fix["changes"]).findings}
