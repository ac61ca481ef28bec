"""The textbook examples and the trouble cases, each with its known right values."""

import json

import pytest

from tests.support import cases, loaded
from tokenloupe import TokenloupeError

CASES = cases("examples") + cases("trouble")
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


def inspect(case):
    return loaded(case["checkpoint"]).inspect(case["text"], case.get("text_pair"), **case.get("settings", {}))


@pytest.mark.slow
@each_case
def test_case(case):
    if "error_mentions" in case:
        with pytest.raises(TokenloupeError) as raised:
            inspect(case)
        assert all(word in str(raised.value) for word in case["error_mentions"])
        return
    result = inspect(case).to_dict()
    assert json.loads(json.dumps(result)) == result
    rows = result["rows"]
    columns = {name: [row[name] for row in rows] for name in rows[0]} | {"lengths": [len(r["input_ids"]) for r in rows]}
    expected = {name: case[name] for name in columns if name in case}
    assert expected and {name: columns[name] for name in expected} == expected
    codes = {finding["code"] for finding in result["findings"]}
    assert codes >= set(case.get("findings", []))
    if case.get("findings") == []:
        assert not codes
