"""The operations on plain values that we work out for pasted code, each within a limit on its cost.

Nothing of the user's is ever called. An operation is done only if it is listed here, and only on strings, numbers,
lists and dicts. A tuple is kept as a list, since hashing a deeply nested one could take years.
"""

import ast
import operator
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.limits import MAX_CALL_CHARACTERS, MAX_TEXT_CHARACTERS
from tokenloupe.core.wording import quoted

ITEM_COST = 25
"""An item of a list, or a step of reading, counts as this many characters."""
MAX_NUMBER = 2**63
_MAX_SECONDS = 1

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.FloorDiv: operator.floordiv},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.is_, ast.IsNot: operator.is_not},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.In: lambda item, items: item in items, ast.NotIn: lambda item, items: item not in items},
    **{ast.USub: operator.neg, ast.Not: operator.not_, ast.Subscript: operator.getitem},
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "len": len,
    "list": list,
    "tuple": list,
    "dict": dict,
    "zip": lambda *lists: list(map(list, zip(*lists, strict=False))),
    "enumerate": lambda *arguments: list(map(list, enumerate(*arguments))),
    "range": lambda *bounds: list(range(*bounds)[: MAX_CALL_CHARACTERS // ITEM_COST + 1]),
    "str": lambda value: _written(value),
}
_METHODS: dict[type, set[str]] = {
    str: {"lower", "upper", "strip", "lstrip", "rstrip", "split", "splitlines", "removeprefix", "removesuffix"}
    | {"join", "replace", "format"},
    list: {"append", "extend", "insert", "copy"},
    dict: {"get", "update", "copy", "keys", "values", "items"},
}
_PLAIN = (str, int, float, type(None), list, dict, slice)
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*+)\}")


class Array(list[Any]):
    """A tensor, an array or a Series that was made from a known list. We do no arithmetic on it."""


@dataclass(frozen=True)
class Unknown:
    """A value that only running the code could give."""

    source: ast.AST | str
    """The expression that it comes from, as in `rows['text']`."""

    def __str__(self) -> str:
        try:
            return quoted(self.source if isinstance(self.source, str) else ast.unparse(self.source), 60)
        except (RecursionError, ValueError):
            return "a very long expression"


class Calculator:
    """Works out operations, and refuses once all that they built or read is too large, or has taken too long."""

    def __init__(self, clock: Callable[[], float] = time.thread_time) -> None:
        self._room = MAX_CALL_CHARACTERS
        self._clock, self._deadline = clock, clock() + _MAX_SECONDS

    def spend(self, cost: int = ITEM_COST * 10) -> None:
        self._room -= max(cost, 0)
        if self._room < 0 or self._clock() > self._deadline:
            raise TokenloupeError(
                "The code builds texts or lists that are too large, or takes too many steps to read.",
                "Use a shorter text, or fewer repeats.",
            )

    def unknown_in(self, value: Any) -> Unknown | None:
        """Return the first part of a value that is not known, if any. Looking costs as much as the value is large."""
        waiting = [value]
        while waiting:
            item = waiting.pop()
            if isinstance(item, str | list | dict):
                self.spend(len(item) // 8 if isinstance(item, str) else _size(item) * 2)
            if not isinstance(item, _PLAIN):
                return item if isinstance(item, Unknown) else Unknown(item if isinstance(item, ast.AST) else str(item))
            if isinstance(item, list | dict):
                waiting += [*item, *item.values()] if isinstance(item, dict) else reversed(item)
        return None

    def operate(self, operation: ast.AST, *operands: Any) -> Any:
        """Apply an operator. Raise LookupError, TypeError or another such error if it cannot be done."""
        if any(isinstance(one, Array) for one in operands) and not isinstance(operation, ast.Subscript):
            raise TypeError("An array's operators work on each of its items.")
        if isinstance(operation, ast.Mult):
            for repeated, times in (operands, operands[::-1]):
                if isinstance(repeated, str | list) and isinstance(times, int):
                    self.spend(_size(repeated) * times)
        only_moves_items = isinstance(operation, ast.Add | ast.Mult | ast.Subscript)
        return self._result(_OPERATORS[type(operation)], operands, looks_inside=not only_moves_items)

    def call(self, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        function = _FUNCTIONS[name]
        if name not in ("len", "str"):
            self.spend(sum(len(one) for one in arguments if isinstance(one, str | list)) * ITEM_COST)
        return self._result(lambda *values: function(*values, **keywords), arguments, looks_inside=name == "len")

    def call_method(self, owner: Any, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(owner, Unknown) and name in ("tensor", "array", "Series") and isinstance(arguments[0], list):
            return Array(self.call("list", arguments[:1], {}))
        if isinstance(owner, Array) and name == "tolist":
            return self.call("list", [owner], {})
        if name not in _METHODS[type(owner)]:
            raise LookupError(name)
        if not isinstance(owner, str):  # A list or a dict may hold what is not known.
            self.spend(sum(map(_size, arguments)))
            result = getattr(owner, name)(*arguments, **keywords)
            if name == "items":
                return self.call("zip", [owner, list(owner.values())], {})
            self.spend(_size(owner) if name in ("copy", "keys", "values") else 0)
            return list(result) if name in ("keys", "values") else result
        if self.unknown_in([arguments, keywords]):
            raise TypeError(name)
        if name == "format":
            return self._result(lambda: self._format(owner, arguments, keywords), (), looks_inside=False)
        # To strip, Python looks for each character of the text among those of the argument.
        self.spend(len(owner) * (1 + (len(arguments[0]) // 64 if name.endswith("strip") and arguments else 0)))
        if name == "join":
            self.spend(len(owner) * len(arguments[0]) + sum(map(len, arguments[0])))
        elif name == "replace":
            self.spend((owner.count(arguments[0]) + 1) * len(arguments[1]))
        return self._result(lambda: getattr(owner, name)(*arguments, **keywords), (), looks_inside=False)

    def _format(self, template: str, arguments: list[Any], keywords: dict[str, Any]) -> str:
        """Fill in {}, {0} and {name}. Python's own method could also read attributes, and pad to any width."""
        unnamed = iter(arguments)
        self.spend(len(template))

        def filling(found: re.Match[str]) -> str:
            if found[1] is None:
                return found[0][0]
            name = found[1]
            text = _written(arguments[int(name)] if name.isdigit() else keywords[name] if name else next(unnamed, ()))
            self.spend(len(text) + ITEM_COST)
            return text

        return _PLACEHOLDER.sub(filling, template)

    def _result(self, function: Callable[..., Any], operands: Any, *, looks_inside: bool) -> Any:
        if self.unknown_in(list(operands)) if looks_inside else not all(isinstance(one, _PLAIN) for one in operands):
            raise TypeError("An operand is not known.")
        self.spend(sum(len(one) for one in operands if isinstance(one, list | dict)))
        result = function(*operands)
        if isinstance(result, int) and abs(result) > MAX_NUMBER:
            raise OverflowError(result)
        if isinstance(result, str) and len(result) > MAX_TEXT_CHARACTERS:
            check_text(result, "A text that the code builds")
        self.spend(_size(result))
        return result


def _size(value: Any) -> int:
    return len(value) * (1 if isinstance(value, str) else ITEM_COST) if isinstance(value, str | list | dict) else 0


def _written(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise TypeError("Only a string or a number is written into a text.")
    return str(value)
