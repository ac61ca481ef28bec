"""Notice what pasted code does with tokenizers: it loads them, changes them and calls them."""

import ast
import re
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Any

from tokenloupe.core.inputs import ChatInput, check_text
from tokenloupe.core.wording import quoted, visible
from tokenloupe.encoding.chat.encoder import render_chat
from tokenloupe.loading.editing import NewToken
from tokenloupe.pasting.code.arguments import Call, translate
from tokenloupe.pasting.code.reader import Reader, dotted
from tokenloupe.pasting.code.source import LEFT_OUT
from tokenloupe.pasting.code.tokenizer_object import Addition, Builder, TokenizerObject
from tokenloupe.pasting.code.values import ITEM_COST, Calculator, Unknown

_SETTINGS = ("add_special_tokens", "padding", "truncation", "max_length", "stride")
_PARAMETERS = {
    "__call__": ("text", "text_pair", "text_target"),
    "encode": ("text", "text_pair", *_SETTINGS),
    "encode_plus": ("text", "text_pair", *_SETTINGS),
    "batch_encode_plus": ("text", *_SETTINGS),
    "encode_batch": ("text",),
    "tokenize": ("text", "text_pair", "add_special_tokens"),
    "encode_ordinary": ("text",),
    "apply_chat_template": ("conversation", "tools", "documents", "chat_template", "add_generation_prompt"),
}
"""For each method that encodes, the names of its first parameters."""
_DECODING = ("decode", "batch_decode", "convert_ids_to_tokens", "convert_tokens_to_ids")
_CHANGES_NOTHING = re.compile("save|push|get_|num_|convert_|create_|build_|pad$|decode|batch_decode")
_LOOKS_LIKE_A_TOKENIZER = re.compile(r"(?:^|\.)(?:[a-z_0-9]*tokeni[sz]er[0-9]*|[A-Z_]*TOKENIZER|tok|tokz|enc)$")
_LOAD_OPTIONS = ("revision", "subfolder", "do_lower_case", "add_prefix_space", "src_lang", "tgt_lang")
_ATTRIBUTES = ("padding_side", "truncation_side", "model_max_length", "chat_template", "split_special_tokens")
_ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
_MORE_SPECIAL_TOKENS = ("additional_special_tokens", "extra_special_tokens")
_CHANGES_NO_ID = (
    *("use_fast", "cache_dir", "token", "use_auth_token", "trust_remote_code", "local_files_only", "force_download"),
    *("clean_up_tokenization_spaces", "device_map", "torch_dtype", "dtype", "return_tensors"),
    "pretrained_model_name_or_path",
    *("padding", "truncation", "max_length"),  # People give these when loading, where transformers ignores them.
)
_MAX_RENDERINGS = 10
_COST_OF_A_PASTED_TEMPLATE = 5
"""A template that the code itself gives can be slow, so rendering it counts as this many renderings."""


@dataclass
class _Method:
    """A tokenizer's method that is kept for later, as in `encode = tokenizer.encode`."""

    owner: TokenizerObject
    name: str

    def __str__(self) -> str:
        return "a tokenizer's method"


class TokenizerReader(Reader):
    def __init__(self, builder: Builder) -> None:
        super().__init__(Calculator(builder.clock))
        self.calls: list[Call] = []
        """The calls that encode, in the order in which they would be made."""
        self.decoded: Any = None
        """The last IDs or tokens that were written out in the code, and given to a tokenizer."""
        self.latest = TokenizerObject()
        """The tokenizer that was loaded last. It stands for one that the code uses without defining it."""
        self.remarks: dict[str, str] = {}
        """What could not be followed and belongs to no one tokenizer. The last remark of each kind is kept."""
        self._builder, self._renderings = builder, 0

    def undefined(self, node: ast.Name | ast.Attribute) -> Any:
        if not _LOOKS_LIKE_A_TOKENIZER.search(name := dotted(node)):
            return Unknown(node)
        if self.latest.name and "_tokeni" in name:
            self.remarks["undefined"] = f"{quoted(name)} is not defined, and is taken as the tokenizer loaded last."
        return self.latest

    def bind(self, name: str, value: Any) -> None:
        if isinstance(value, Unknown) and name.lower().endswith(("tokenizer", "tokeniser")):
            remark = f"The tokenizer comes from {value}, so whatever that does to it is not shown."
            value = self.latest = copy(self.latest)
            value.remarks += (remark,)
        elif isinstance(value, TokenizerObject) and self.names.get(name, value) is not value:
            self._doubt(value, f"the choice of {visible(value.name or name)}")
        super().bind(name, value)

    def attribute(self, owner: Any, name: str) -> Any:
        if not isinstance(owner, TokenizerObject):
            raise LookupError(name)
        if name in ("backend_tokenizer", "_tokenizer"):
            return owner
        if name in owner.attributes:
            return owner.attributes[name]
        if name in (*_PARAMETERS, "add_tokens", "add_special_tokens"):
            return _Method(owner, name)
        if name.removesuffix("_id") not in _ROLES and name not in ("model_max_length", "chat_template"):
            raise LookupError(name)
        tokenizer, pad_token = self._builder.build(owner)
        if name in ("model_max_length", "chat_template"):
            return tokenizer.chat_template if name == "chat_template" else tokenizer.max_length or Unknown(name)
        role = name.partition("_")[0]
        token = (pad_token if role == "pad" else None) or tokenizer.special_token(role)
        return token and tokenizer.token_to_id(token) if name.endswith("_id") else token

    def set_attribute(self, owner: Any, node: ast.Attribute, value: Any) -> None:
        name, part = node.attr, node.value
        while isinstance(owner, Unknown) and isinstance(part, ast.Attribute):  # As in `tok.normalizer.lowercase`.
            name, part = f"{part.attr}.{name}", part.value
            owner = self.value(part)
        if isinstance(owner, TokenizerObject):
            self._set(owner, name, value, is_assignment=True)
            self._doubt(owner, f"the change of {visible(name)}")
        else:
            super().set_attribute(owner, node, value)

    def call(self, node: ast.Call, owner: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        *path, method = dotted(node.func).split(".")
        class_name = "".join(path[-1:])
        if method in ("get_encoding", "encoding_for_model") or (
            method == "from_pretrained" and "Tokenizer" in class_name
        ):
            return self._load(class_name, arguments, keywords)
        if method == LEFT_OUT:
            self.remarks[LEFT_OUT] = f"Not Python, and so left out: {quoted(str(arguments[0])[:80], 60)}."
        if method == "resize_token_embeddings":
            self._builder.is_model_resized = True
        if method == "AddedToken":
            return self._new_token(keywords.get("content") or arguments[0], keywords) or Unknown(node)
        if isinstance(node.func, ast.Attribute) and isinstance(owner, TokenizerObject):
            return self._use(node, owner, method, arguments, keywords)
        if isinstance(node.func, ast.Attribute) and isinstance(owner, Unknown):
            held = self.names.get(dotted(node.func)) or self.undefined(node.func)
            if isinstance(held, TokenizerObject):  # This is a call such as `self.tokenizer(text)`.
                return self._use(node, held, "__call__", arguments, keywords)
            if method.endswith(("encode_plus", "apply_chat_template")):  # Only a tokenizer has these.
                return self._use(node, self.latest, method, arguments, keywords)
        return super().call(node, owner, arguments, keywords)

    def apply(self, node: ast.Call, function: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(function, TokenizerObject):
            return self._use(node, function, "__call__", arguments, keywords)
        if isinstance(function, _Method):
            return self._use(node, function.owner, function.name, arguments, keywords)
        return super().apply(node, function, arguments, keywords)

    def _doubt(self, owner: TokenizerObject, what: str) -> None:
        if self.is_uncertain:
            owner.remarks += (f"This includes {what}, though that line may not be reached.",)

    def _new_token(self, content: Any, keywords: dict[str, Any]) -> NewToken | None:
        if "normalized" in keywords:
            self.remarks["normalized"] = (
                "normalized is not read. An added token is normalized here unless it is special."
            )
        flags = {name: keywords[name] for name in ("single_word", "lstrip", "rstrip", "special") if name in keywords}
        is_known = isinstance(content, str) and all(isinstance(flag, bool) for flag in flags.values())
        return NewToken(content, **flags) if is_known else None

    def _load(self, class_name: str, arguments: list[Any], keywords: dict[str, Any]) -> TokenizerObject:
        name = arguments[0] if arguments else keywords.get("pretrained_model_name_or_path", Unknown("its arguments"))
        made = self.latest = TokenizerObject(name if isinstance(name, str) else None, class_name)
        if made.name is None:
            made.remarks += (f"The checkpoint's name, {self.calculator.unknown_in(name)}, is not in the code.",)
        # transformers numbers new tokens in the order of their roles, whatever the order of the arguments.
        for option in dict.fromkeys([*_ROLES, *keywords]):
            if option in keywords and option not in _CHANGES_NO_ID:
                self._set(made, option, keywords[option])
        return made

    def _set(self, owner: TokenizerObject, name: str, value: Any, *, is_assignment: bool = False) -> None:
        """Take an argument of `from_pretrained`, an entry of `add_special_tokens` or an assignment."""
        if name.endswith("_token_id") and isinstance(value, int):
            name, value = name.removesuffix("_id"), self._builder.build(owner)[0].id_to_token(value)
        if isinstance(value, NewToken) and name in _ROLES and not is_assignment:
            self._set(owner, name, value.content)
            self._add_tokens(owner, value, are_special=True)  # This sets its flags, such as lstrip.
            return
        value = value.content if isinstance(value, NewToken) else value
        if name in _MORE_SPECIAL_TOKENS:
            self._add_tokens(owner, value, are_special=True)
        elif unknown := self.calculator.unknown_in(value):
            owner.remarks += (f"Not known: {'other options' if name == '**' else name}, from {unknown}.",)
        elif name in _ROLES and isinstance(value, str):
            check_text(value, "A special token")
            if is_assignment and name != "pad_token" and not self._is_added(owner, value):
                owner.remarks += (f"Not applied: {name}={quoted(value)}. An assignment adds no token.",)
                return
            owner.add(Addition(roles=((name, value),), is_assignment=is_assignment))
        elif name in _ATTRIBUTES:
            owner.attributes = {**owner.attributes, name: value}
        elif name in _LOAD_OPTIONS and (not is_assignment or name.endswith("_lang")):
            owner.options = {**owner.options, name: value}
        else:
            owner.remarks += (f"Not applied: {visible(name)}={visible(repr(value)[:40])}.",)
        self.calculator.spend(len(owner.additions) + len(owner.remarks))

    def _is_added(self, owner: TokenizerObject, token: str) -> bool:
        tokenizer = self._builder.build(owner)[0]
        return tokenizer.token_to_id(token) in tokenizer.added_tokens

    def _add_tokens(self, owner: TokenizerObject, tokens: Any, *, are_special: bool) -> None:
        tokens = tokens if isinstance(tokens, list) else [tokens]
        if strange := [one for one in tokens if not isinstance(one, str | NewToken)]:
            owner.remarks += (f"Not known: the added tokens, from {self.calculator.unknown_in(strange) or 'a list'}.",)
            return
        new = (NewToken(one) if isinstance(one, str) else one for one in tokens)
        owner.add(Addition(tuple(replace(one, special=True) if are_special else one for one in new)))
        self.calculator.spend(len(owner.additions[-1].tokens) * ITEM_COST)

    def _use(
        self, node: ast.Call, owner: TokenizerObject, method: str, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        first = next(iter([*arguments, *keywords.values()]), None)
        if method in _PARAMETERS:
            named = dict(zip(_PARAMETERS[method], arguments, strict=False)) | keywords
            named |= {"**": Unknown(node)} if len(arguments) > len(_PARAMETERS[method]) else {}
            known = {name: self.calculator.unknown_in(value) or deepcopy(value) for name, value in named.items()}
            call = Call(copy(owner), method, known, node.lineno)
            # A function that nothing calls is read last, but its call counts as the last only if it is written so.
            is_last = not (self.is_afterwards and self.calls and self.calls[-1].line > call.line)
            self.calls += [call] if is_last else []
            return (
                self._rendered(call)
                if method == "apply_chat_template" and known.get("tokenize") is False
                else Unknown(node)
            )
        if method.startswith("add_"):
            self._doubt(owner, "the added tokens")
        if method == "add_tokens":
            self._add_tokens(owner, first, are_special=keywords.get("special_tokens", arguments[1:] == [True]) is True)
        elif method == "add_special_tokens":
            entries = first.items() if isinstance(first, dict) else [("**", first)]
            # transformers numbers the tokens that have a role first, and then the others.
            for name, value in sorted(entries, key=lambda entry: entry[0] in _MORE_SPECIAL_TOKENS):
                self._set(owner, str(name), value)
        elif method == "convert_tokens_to_ids" and isinstance(first, str):
            return self._builder.build(owner)[0].token_to_id(first)
        elif method in _DECODING and isinstance(first, list) and not self.calculator.unknown_in(first):
            self.decoded = deepcopy(first)
        elif not _CHANGES_NOTHING.match(method):
            owner.remarks += (f"Not applied: the call of {quoted(method)}.",)
        return Unknown(node)

    def _rendered(self, call: Call) -> str:
        """Give the text that `apply_chat_template(..., tokenize=False)` returns, for a later call to tokenize."""
        is_pasted = "chat_template" in {**call.arguments, **call.tokenizer.attributes}
        self._renderings += _COST_OF_A_PASTED_TEMPLATE if is_pasted else 1
        if self._renderings > _MAX_RENDERINGS or self.calculator.unknown_in(call.arguments):
            raise LookupError("The conversation is not known.")
        with self._builder.untimed():
            read = translate(call, self._builder)
            if isinstance(read.input, ChatInput):
                return render_chat(read.tokenizer, read.input).text
        raise LookupError("There is no conversation.")
