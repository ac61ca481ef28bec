"""Follow Python's statements in order, without running them, to learn what each name holds.

This knows nothing of tokenizers. `tokenizer_calls.py` adds those, by overriding the methods that it leaves open.

>>> reader = Reader(Calculator())
>>> reader.read(ast.parse("n = 2; text = 'ha ' * n; other = input()"))
>>> print(reader.names["text"], reader.names["other"])
ha ha  “input()”
"""

import ast
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from tokenloupe.pasting.code.source import UNREADABLE
from tokenloupe.pasting.code.values import ITEM_COST, MAX_NUMBER, Calculator, Unknown

_CANNOT_BE_WORKED_OUT = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError)
_MAX_CALL_DEPTH = 4
_READING = ("copy", "get", "items", "keys", "values", "index", "count", "tolist", "to")
"""The methods that leave a list or a dict as it is."""
_CALLING_FOR_EACH = ("map", "imap", "apply", "progress_apply", "applymap")
"""The methods of data sets, tables and pools that call a function for each of their items."""
_INSTANCE = Unknown("an object of the code's own class")
_Comprehension = ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class _Jump(Exception):
    """A `return`, `break` or `continue`, on its way to the function or the loop that it leaves."""

    def __init__(self, statement: ast.stmt, value: Any = None) -> None:
        self.statement, self.value = statement, value


@dataclass
class _Partial:
    """A function with some of its arguments given already, as `functools.partial` makes it."""

    function: Any
    arguments: list[Any] = field(default_factory=list)
    keywords: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return "a function"


class Reader:
    def __init__(self, calculator: Calculator) -> None:
        self.names: ChainMap[str, Any] = ChainMap({"__name__": "__main__"})
        """What each name holds. An attribute such as `self.max_len` counts as a name."""
        self.calculator = calculator
        self._is_branch_uncertain = self._is_call_uncertain = False
        """Whether the statement at hand may be skipped within its function, and whether that function may not run."""
        self.is_afterwards = False
        """Whether the statement at hand is in a function that nothing called."""
        self._uncalled: dict[_Function, _Partial] = {}
        self._surroundings: dict[_Function, ChainMap[str, Any]] = {}
        self._methods: dict[str, _Function] = {}
        self._depth = self._doubtful_jumps = 0

    @property
    def is_uncertain(self) -> bool:
        """Whether the statement at hand may or may not run, as under an `if` whose condition is not known."""
        return self._is_branch_uncertain or self._is_call_uncertain

    def read(self, tree: ast.Module) -> None:
        """Follow the statements, and then the functions that none of them called, such as a `collate_fn`."""
        for statement in tree.body:
            with suppress(_Jump):  # A paste can hold a function's body without its first line.
                self._statement(statement)
        self.is_afterwards = True
        while self._uncalled:
            function, given = next(iter(self._uncalled.items()))
            self._enter(function, given.arguments, given.keywords, is_called=False)

    def call(self, node: ast.Call, owner: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        """Work out a call. `owner` is what a method is called on, or else the function itself."""
        name = dotted(node.func)
        if name in ("partial", "functools.partial") and not isinstance(arguments[0], Unknown):
            return self._keep_for_afterwards(self._partial(arguments[0], arguments[1:], keywords))
        if name == "map" and name not in self.names:
            return self._map(node, arguments[0], arguments[1:])
        if isinstance(node.func, ast.Attribute):
            if name in self.names:
                return self.apply(node, self.names[name], arguments, keywords)
            if method := self._own_method(node.func, owner):
                return self._enter(method, [owner, *arguments], keywords)
            if node.func.attr in _CALLING_FOR_EACH:
                return self._call_for_each(node, node.func.attr, arguments, keywords)
            if node.func.attr == "shuffle" and isinstance(arguments[0], list):
                return self._spoil(arguments[0], node)
            return self.calculator.call_method(owner, node.func.attr, arguments, keywords)
        if name == UNREADABLE:
            return Unknown(f"{arguments[0]} (which is not valid Python)")
        if isinstance(owner, Unknown):
            return self.calculator.call(name, arguments, keywords)
        return self.apply(node, owner, arguments, keywords)

    def apply(self, node: ast.Call, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        """Call a value, wherever the code got it from. Raise LookupError if it is not one that we can follow."""
        self.calculator.spend()
        if isinstance(function, _Partial):
            whole = self._partial(function, arguments, keywords)
            return self.apply(node, whole.function, whole.arguments, whole.keywords)
        if isinstance(function, _Function):
            return self._enter(function, arguments, keywords)
        if isinstance(function, ast.ClassDef):
            for method in function.body:
                if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                    self._enter(method, [_INSTANCE, *arguments], keywords)
            return _INSTANCE
        raise LookupError("The function is not known.")

    def attribute(self, owner: Any, name: str) -> Any:
        raise LookupError(name)

    def set_attribute(self, owner: Any, node: ast.Attribute, value: Any) -> None:
        self.bind(dotted(node), value)

    def undefined(self, node: ast.Name | ast.Attribute) -> Any:
        return Unknown(node)

    def bind(self, name: str, value: Any) -> None:
        is_plain = isinstance(value, str | int | float | list | dict | None)
        is_global = name.startswith("self.") or f"global {name}" in self.names.maps[0]
        is_uncertain = self.is_uncertain if is_global else self._is_branch_uncertain
        self.names.maps[-1 if is_global else 0][name] = (
            Unknown(name) if is_uncertain and is_plain and name in self.names else value
        )

    def value(self, node: ast.expr) -> Any:
        self.calculator.spend()
        try:
            return self._value(node)
        except _CANNOT_BE_WORKED_OUT:
            return Unknown(node)

    def _block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        self.calculator.spend(1)
        match node:
            case ast.Assign(targets, value):
                held = self.value(value)
                for target in targets:
                    self._assign(target, held)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self.value(value))
            case ast.AugAssign(target, operation, value):
                before, held = self.value(target), self.value(ast.BinOp(target, operation, value))
                if not isinstance(before, list):
                    self._assign(target, held)
                elif isinstance(held, list) and not self.is_uncertain:
                    before[:] = held  # Python changes the list itself, under all its names.
                else:
                    self._spoil(before, node)
            case ast.Delete(targets):
                for target in targets:
                    self._assign(target, Unknown(node))
            case ast.Global(names):
                self.names.update({f"global {name}": True for name in names})
            case ast.Expr(ast.GeneratorExp()):
                pass  # Nothing asks for its items, so Python makes none.
            case ast.Expr(ast.Call(ast.Name("map"))) if "map" not in self.names:
                pass  # Python's own `map` waits to be asked, too.
            case ast.Expr(value) | ast.Assert(value):
                self.value(value)
            case ast.If(test, body, otherwise):
                self._branch(self.value(test), body, otherwise)
            case ast.While(_, body):
                with suppress(_Jump), self._uncertainly():
                    self._block(body)
            case ast.For(target, items, body) | ast.AsyncFor(target, items, body):
                with self._uncertainly(False):
                    self._loop(target, self.value(items), body)
            case ast.With(items, body) | ast.AsyncWith(items, body):
                for item in filter(lambda item: item.optional_vars, items):
                    self._assign(item.optional_vars, Unknown(item.context_expr))
                self._block(body)
            case ast.Try(body, _, otherwise, finally_):
                self._block([*body, *otherwise, *finally_])
            case ast.ClassDef(name, body=body):
                self._block(body)
                self.names[name] = node
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                if [one.arg for one in node.args.args[:1]] == ["self"]:
                    self._methods[name] = self._define(node)
                else:
                    self.names[name] = self._define(node)
            case ast.Return() | ast.Break() | ast.Continue():
                returned = self.value(node.value) if isinstance(node, ast.Return) and node.value else None
                if not self._is_branch_uncertain:
                    raise _Jump(node, returned)
                if isinstance(node, ast.Return):
                    self.names["return"] = Unknown(node)  # The function may end here, so its later result is not sure.
                else:
                    self._doubtful_jumps += 1

    def _branch(self, test: Any, body: list[ast.stmt], otherwise: list[ast.stmt]) -> None:
        if isinstance(test, Unknown):
            jumps = self._doubtful_jumps
            with self._uncertainly():
                self._block([*otherwise, *body])
            self._is_branch_uncertain |= self._doubtful_jumps > jumps  # The rest of the loop may be skipped.
        else:
            self._block(body if test else otherwise)

    def _loop(self, target: ast.expr, items: Any, body: list[ast.stmt]) -> None:
        if not isinstance(items, str | list | dict):
            self._assign(target, items if isinstance(items, Unknown) else Unknown(target))
            return self._branch(Unknown(target), body, [])
        for item in list(items):
            self.calculator.spend()
            self._assign(target, item)
            try:
                self._block(body)
            except _Jump as jump:
                if isinstance(jump.statement, ast.Return):
                    raise
                if isinstance(jump.statement, ast.Break):
                    break
        return None

    def _assign(self, target: ast.expr | None, value: Any) -> None:
        self.calculator.spend(1)
        match target:
            case ast.Name(name):
                self.bind(name, value)
            case ast.Attribute(owner):
                self.set_attribute(self.value(owner), target, value)
            case ast.Tuple(parts) | ast.List(parts):
                fits = isinstance(value, list) and len(value) == len(parts)
                for index, part in enumerate(parts):
                    self._assign(part, value[index] if fits else value if isinstance(value, Unknown) else Unknown(part))
            case ast.Subscript(owner, key):
                items, index = self.value(owner), self.value(key)
                if isinstance(items, dict) and isinstance(index, str | int):
                    items[index] = Unknown(target) if self.is_uncertain else value
                elif isinstance(items, list | dict):
                    self._spoil(items, target)

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() | int() | float() | None as constant):
                return Unknown(node) if isinstance(constant, int) and constant > MAX_NUMBER else constant
            case ast.Name(name):
                return self.names[name] if name in self.names else self.undefined(node)
            case ast.Attribute(owner, name):
                if dotted(node) in self.names:
                    return self.names[dotted(node)]
                held = self.value(owner)
                if isinstance(method := self._own_method(node, held), ast.FunctionDef) and not method.decorator_list:
                    return _Partial(method, [held])
                return self.undefined(node) if isinstance(held, Unknown) else self.attribute(held, name)
            case ast.List(items) | ast.Tuple(items):
                return self._items(items)
            case ast.Dict(keys, values):
                made: dict[Any, Any] = {}
                for key, one in zip(keys, map(self.value, values), strict=True):
                    made |= {self.value(key): one} if key else self.calculator.call("dict", [one], {})
                return made
            case ast.JoinedStr(parts):
                return self.calculator.call_method("", "join", [self._items(parts)], {})
            case ast.FormattedValue(inner, -1, None):
                return self.calculator.call("str", [self.value(inner)], {})
            case ast.BinOp(left, operation, right) | ast.Compare(left, [operation], [right]):
                return self._operate(operation, self.value(left), self.value(right))
            case ast.UnaryOp(operation, operand):
                return self._operate(operation, self.value(operand))
            case ast.Subscript(owner, key):
                return self.calculator.operate(node, self.value(owner), self.value(key))
            case ast.Slice():
                return slice(*(bound and self.value(bound) for bound in (node.lower, node.upper, node.step)))
            case ast.BoolOp(operation, operands):
                for operand in operands:
                    if isinstance(held := self.value(operand), Unknown) or bool(held) == isinstance(operation, ast.Or):
                        break
                return held
            case ast.IfExp(test, body, otherwise):
                held = self.value(test)
                return held if isinstance(held, Unknown) else self.value(body if held else otherwise)
            case ast.NamedExpr(target, inner):
                self._assign(target, held := self.value(inner))
                return held
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                with self._scope(self.names.new_child()):
                    listed = self._comprehension(node, node.generators)
                return listed if isinstance(node, ast.ListComp | ast.GeneratorExp) else Unknown(node)
            case ast.Lambda():
                return self._define(node)
            case ast.Call():
                return self._call(node)
        for child in ast.iter_child_nodes(node):  # A call to a tokenizer can stand inside anything.
            if isinstance(child, ast.expr):
                self.value(child)
        return Unknown(node)

    def _operate(self, operation: ast.AST, *operands: Any) -> Any:
        unknown = next((one for one in operands if isinstance(one, Unknown)), None)
        return unknown or self.calculator.operate(operation, *operands)

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            held = self.value(node.value if isinstance(node, ast.Starred) else node)
            items += self.calculator.call("list", [held], {}) if isinstance(node, ast.Starred) else [held]
        return items

    def _comprehension(self, node: _Comprehension, sources: list[ast.comprehension]) -> list[Any] | Unknown:
        if not sources:
            return [self.value(node.value if isinstance(node, ast.DictComp) else node.elt)]
        source, *inner = sources
        items, made = self.value(source.iter), []
        is_known = isinstance(items, str | list | dict)
        for one in list(items) if is_known else [Unknown(source.iter)]:
            self._assign(source.target, one)
            tests = list(map(self.value, source.ifs))
            more = self._comprehension(node, inner) if all(tests) else []
            is_known = is_known and not any(isinstance(part, Unknown) for part in (*tests, more))
            made += more if isinstance(more, list) else []
        return made if is_known else Unknown(source.iter)

    def _call(self, node: ast.Call) -> Any:
        owner = self.value(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        arguments = self._items(node.args)
        keywords: dict[str, Any] = {}
        for keyword in node.keywords:
            held = self.value(keyword.value)
            is_spread = keyword.arg is None and isinstance(held, dict) and all(isinstance(key, str) for key in held)
            self.calculator.spend(len(held) if is_spread else 0)
            keywords |= held if is_spread else {keyword.arg or "**": held}
        if isinstance(node.func, ast.Attribute) and isinstance(owner, list | dict) and node.func.attr not in _READING:
            with suppress(*_CANNOT_BE_WORKED_OUT):
                if not self.is_uncertain:
                    return self.call(node, owner, arguments, keywords)
            return self._spoil(owner, node)
        return self.call(node, owner, arguments, keywords)

    def _own_method(self, node: ast.Attribute, owner: Any) -> _Function | None:
        return self._methods.get(node.attr) if owner is _INSTANCE or dotted(node.value) == "self" else None

    def _partial(self, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> _Partial:
        inner = function if isinstance(function, _Partial) else _Partial(function)
        made = _Partial(inner.function, inner.arguments + arguments, inner.keywords | keywords)
        self.calculator.spend((len(made.arguments) + len(made.keywords)) * ITEM_COST)
        return made

    def _keep_for_afterwards(self, given: _Partial) -> _Partial:
        """If nothing calls this function, it will be read at the end with these arguments, and not its defaults."""
        if isinstance(given.function, _Function) and given.function in self._uncalled:
            self._uncalled[given.function] = given
        return given

    def _map(self, node: ast.Call, function: Any, sources: list[Any]) -> list[Any] | Unknown:
        if all(isinstance(one, str | list | dict) for one in sources):
            return [self.apply(node, function, items, {}) for items in self.calculator.call("zip", sources, {})]
        self.apply(node, function, [Unknown(node)] * len(sources), {})
        return Unknown(node)

    def _call_for_each(self, node: ast.Call, method: str, arguments: list[Any], keywords: dict[str, Any]) -> Unknown:
        """Call a function for one item that is not known, with the other arguments that datasets or pandas pass on."""
        function = arguments[0] if arguments else keywords.get("function") or keywords["func"]
        passed_on, more = keywords.get("fn_kwargs") or {}, keywords.get("args", [])
        if "apply" in method:
            passed_on = {name: one for name, one in keywords.items() if name not in ("func", "args", "axis")}
        if not isinstance(passed_on, dict) or not isinstance(more, list):
            passed_on, more = {"**": Unknown(node)}, []
        self.apply(node, function, [Unknown(node), *more], passed_on)
        return Unknown(node)

    @staticmethod
    def _spoil(items: list[Any] | dict[Any, Any], cause: ast.AST) -> Unknown:
        """Mark a list or a dict as not known, because the code changed it in a way that we do not follow."""
        unknown = Unknown(cause)
        items.clear()
        if isinstance(items, list):
            items.append(unknown)
        else:
            items["**"] = unknown
        return unknown

    def _define(self, function: _Function) -> _Function:
        self._uncalled[function], self._surroundings[function] = _Partial(function), self.names
        return function

    def _enter(
        self, function: _Function, arguments: list[Any], keywords: dict[str, Any], is_called: bool = True
    ) -> Any:
        """Follow a function's body. A parameter that is not given has its default, or else is not known."""
        if self._depth > _MAX_CALL_DEPTH:
            self._keep_for_afterwards(self._partial(function, arguments, keywords))
            raise LookupError("The calls are nested too deeply.")
        self._uncalled.pop(function, None)
        signature = function.args
        positional = [*signature.posonlyargs, *signature.args]
        defaults = [
            *zip(positional[::-1], signature.defaults[::-1], strict=False),
            *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
        ]
        parameters = filter(None, [*positional, *signature.kwonlyargs, signature.vararg, signature.kwarg])
        own = {one.arg: self.undefined(ast.Name(one.arg)) for one in parameters}
        if "**" not in keywords:  # Keywords that are not known could replace any default.
            own |= {one.arg: self.value(default) for one, default in defaults if default}
        if signature.kwarg and is_called:
            own[signature.kwarg.arg] = {name: one for name, one in keywords.items() if name not in own}
        given = dict(zip([one.arg for one in positional], arguments, strict=False)) | keywords
        own |= given
        with self._scope(self._surroundings[function].new_child(own)), self._in_a_call():
            for name in [name for name, one in given.items() if isinstance(one, Unknown)]:
                self.bind(str(name), given[name])  # An unknown value named `tokenizer` is still taken for one.
            try:
                if isinstance(function, ast.Lambda):
                    return self.value(function.body)
                self._block(function.body)
                return own.get("return")
            except _Jump as jump:
                return own.get("return", jump.value)

    @contextmanager
    def _scope(self, names: ChainMap[str, Any]) -> Iterator[None]:
        before, self.names, self._depth = self.names, names, self._depth + 1
        try:
            yield
        finally:
            self.names, self._depth = before, self._depth - 1

    @contextmanager
    def _uncertainly(self, from_the_start: bool = True) -> Iterator[None]:
        """Whatever doubt there is about the block's statements ends with the block."""
        before = self._is_branch_uncertain
        self._is_branch_uncertain |= from_the_start
        try:
            yield
        finally:
            self._is_branch_uncertain = before

    @contextmanager
    def _in_a_call(self) -> Iterator[None]:
        """A function that may not be called still goes one sure way if it is. Only its effects outside are in doubt."""
        before = self._is_branch_uncertain, self._is_call_uncertain
        self._is_branch_uncertain, self._is_call_uncertain = False, self.is_uncertain
        try:
            yield
        finally:
            self._is_branch_uncertain, self._is_call_uncertain = before


def dotted(node: ast.expr) -> str:
    """Write a chain of attributes such as `self.tokenizer`. Anything else gives a text that is no name."""
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"
