"""`inspect_code` gives what running the code gives, and runs none of it."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import BERT, GPT2, ROBERTA, SMOLLM, T5, accepted, cases, loaded, shared_data, texts
from tokenloupe import TokenloupeError, inspect_code, loading
from tokenloupe.core.transformers_internals import import_transformers
from tokenloupe.pasting.code import read_code
from tokenloupe.pasting.errors import recognise_error
from tokenloupe.pasting.looks import looks_of

LOAD = "from transformers import AutoTokenizer, AddedToken\ntok = AutoTokenizer.from_pretrained({!r})\n"
real_load = loading.load


@pytest.fixture(autouse=True, scope="module")
def each_checkpoint_is_loaded_once():
    kept = {}

    def load(source, **options):
        key = (source, *((name, value) for name, value in options.items() if value is not None))
        return kept.get(key) or kept.setdefault(key, real_load(source, **options))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "load", load)
        yield


def ids(source, checkpoint=BERT):
    return [list(row.input_ids) for row in inspect_code(source, checkpoint).rows]


@pytest.mark.parametrize("case", cases("code"), ids=lambda case: case["name"])
def test_shared_case(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "input_ids" in case:
        assert ids(case["source"], case.get("checkpoint")) == case["input_ids"]
    else:
        with pytest.raises(TokenloupeError, match=case["error_mentions"][0]):
            inspect_code(case["source"], case["checkpoint"])
    assert not list(tmp_path.iterdir())


SCRIPTS = [
    (BERT, "out = tok(' '.join(['a', 'b'] * 3).upper() + '{} of {n}'.format(1, n=2) + f'{3 + 4}')"),
    (
        BERT,
        "texts = ['tea', 'tea for two']\nfor one in texts:\n    out = tok.encode(text=one, add_special_tokens=False)",
    ),
    (BERT, "options = dict(truncation=True)\noptions['max_length'] = 2 * 2\nout = tok('a b c d', **options)"),
    (BERT, "def run(text, n=9):\n    return tok(text, max_length=n, truncation=True)\nout = run('a b c d e', 4)"),
    (
        BERT,
        "out = tok([('a', 'b c'), ('d', 'e')], padding=True, truncation_side='left', max_length=5, truncation=True)",
    ),
    (BERT, "out = tok(['New', 'York'], is_split_into_words=True)"),
    (BERT, "tok.model_max_length = 6\ntok.truncation_side = 'left'\nout = tok('a b c d e f g', truncation=True)"),
    (
        BERT,
        "for w in ['zorp', 'blick']:\n    tok.add_tokens(w)\nout = tok('blick zorp')\ntok.add_tokens(['blick zorp'])",
    ),
    (BERT, "tok.add_tokens([AddedToken('orp', single_word=True)])\nout = tok('zorp orp')"),
    (BERT, "out = tok([f'q: {one}' for one in ('a', 'b c', 'd') if one != 'd'], padding='longest')"),
    (GPT2, "if tok.pad_token is None:\n    tok.pad_token_id = tok.eos_token_id\nout = tok(['a', 'a b'], padding=True)"),
    (GPT2, "tok.add_special_tokens({'pad_token': '[PAD]'})\nout = tok(['a', 'a b' + tok.eos_token], padding=True)"),
    (
        GPT2,
        "tok.add_special_tokens({'additional_special_tokens': ['<a>'], 'pad_token': '<p>', 'bos_token': '<b>'})\n"
        "out = tok(['<a>', tok.bos_token + 'a b'], padding=True)",
    ),
    (GPT2, "tok = AutoTokenizer.from_pretrained('openai-community/gpt2', add_prefix_space=True)\nout = tok('a')"),
    (
        SMOLLM,
        "chat = []\nchat.append({'role': 'user', 'content': 'Hi'})\n"
        "text = tok.apply_chat_template(chat, tokenize=False, add_generation_prompt=True, unread=1)\nout = tok([text])",
    ),
    (
        GPT2,
        "tok.chat_template = '{% for m in messages %}{{ m.content }}{{ end }}{% endfor %}'\n"
        "out = tok.apply_chat_template([{'role': 'user', 'content': 'Hi'}], end='!')",
    ),
    (BERT, "tok.backend_tokenizer.add_tokens(['zorp'])\nout = tok('zorp')"),
    (GPT2, "tok.add_special_tokens({'mask_token': AddedToken('<m>', lstrip=True)})\nout = tok('a <m>')"),
    (GPT2, "tok.eos_token = '<end>'\nout = tok('a<end>')"),
    (GPT2, f"tok = AutoTokenizer.from_pretrained('{GPT2}', pad_token='<p>', bos_token='<b>')\nout = tok('<p><b>')"),
    (BERT, "out = tok.encode('a b c d', None, True, False, True, 4)"),
    (BERT, "out = tok.convert_tokens_to_ids(tok.tokenize('a b c d', max_length=2, truncation=True))"),
    (BERT, "one = 'x'\nout = {one: tok(one) for row in [['a', 'b']] for one in row}['b']"),
    (BERT, "texts = same = ['a']\ntexts += ['b']\nout = tok(same)"),
    (BERT, "tok('x')\nfor name, one in {'BERT': tok}.items():\n    out = one(name)"),
    (BERT, "try:\n    tok('a')\nfinally:\n    out = tok('b')"),
    (BERT, "def run(text, **more):\n    return tok(text, **more)\nout = run('a b c', max_length=4, truncation=True)"),
    (BERT, "t = 'a'\ndef f():\n    return tok(t)\ndef g():\n    t = 'b'\n    return f()\nout = g()"),
    (BERT, "t = 'a'\ndef f():\n    global t\n    t = 'b'\nf()\nout = tok(t)"),
    (
        BERT,
        "class Rows:\n    def __init__(self, n=9):\n        self.n = n\n        super().__init__()\n"
        "    def row(self, text='x'):\n        return tok(text, max_length=self.n, truncation=True)\n"
        "out = Rows(n=4).row('a b c d')",
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "lines"), SCRIPTS)
def test_it_gives_what_running_the_code_gives(name, lines):
    import_transformers()
    source, scope = LOAD.format(name) + lines, {}
    exec(source, scope)
    real = scope["out"] if isinstance(scope["out"], list) else scope["out"]["input_ids"]
    assert ids(source, None) == (real if isinstance(real[0], list) else [real])


CLEAN = "text = '''tea\nfor two'''\nif text:\n    out = tok(text,\n        max_length=4)  # it's cut (\n"
PASTES = {
    "indented": textwrap.indent(CLEAN, "    "),
    "first line not indented": textwrap.indent(CLEAN, "\t").lstrip(),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no-break spaces": CLEAN.replace("    ", "\xa0" * 4),
    "a fence and prose": f"Here's my code (it fails:\n```python\n!pip install x\n%time\n{CLEAN}```\nWhat's wrong?",
    "printed output": CLEAN + "{'input_ids': tensor([[101, 5572, ...\n[CLS] tea for [SEP]\nOut[3]: <tf.Tensor: 1>",
    "a traceback": CLEAN + 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nValueError: No',
    "Python's prompts": ">>> text = 'tea for two'\n>>> tok(text,\n...     max_length=4)\n{'input_ids': [101]}",
    "IPython's prompts": "In [1]: text = 'tea for two'\n\nIn [2]: tok(text,\n   ...:     max_length=4)\nOut[2]: 3",
    "a class": "class D:\n  def __init__(self, tokenizer):\n    self.tokenizer, self.n = tokenizer, 4\n"
    "  def __getitem__(self, i):\n    return self.tokenizer.encode_plus('tea for two', None, max_length=self.n)",
    "a traceback that quotes calls": CLEAN
    + 'Traceback:\n  File "base.py", line 9, in go\n    return self.tokenizer(batch)\n           ^^^^\nKeyError: 3',
    "in a sentence": "Why is `tok('tea for two', max_length=4)` shorter than `text`?",
    "between backticks": "tok('a')\nand then\n`tok('tea for two', max_length=4)`",
    "a quoted reply": "tok('a')\n> text = 'tea for two'\n> tok(text,\n>     max_length=4)",
    "output that was cut off": "tok('a')\nids = [101, 1037\n" + CLEAN,
    "lost indentation": "def one(x):\nreturn x\ntok('tea for two', max_length=4)",
    "a lambda": "data.map(lambda row: tok('tea for two', max_length=4), batched=True)",
    "inside a call": "print(model(**tok('tea for two', max_length=4, return_tensors='pt').to(device)).logits)",
}


@pytest.mark.parametrize("paste", PASTES.values(), ids=PASTES)
def test_a_messy_paste_gives_the_clean_ones_result(paste):
    assert ids(paste) == [[101, 5572, 2005, 102]]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("tok('a', max_length=args.n, truncation=True)", "max_length, from “args.n”"),
        ("n = 3\nif args.long:\n    n = 9\ntok('a', max_length=n)", "max_length, from “n”"),
        ("tok('a', **settings)", "further arguments, from “settings”"),
        ("tok = AutoTokenizer.from_pretrained(name)\ntok('a')", "name, “name”, is not in the code"),
        ("tok.add_tokens(words)\ntok('a')", "added tokens, from “words”"),
        ("tok.add_eos_token = True\ntok('a')", "Not applied: add_eos_token=True"),
        ("model, tokenizer = set_up(model)\ntokenizer('a')", "comes from “set_up(model)”"),
        (f"GPT2Tokenizer.from_pretrained('{BERT}')('a')", "The code names GPT2Tokenizer"),
        ("tok(['a', 'a b'], return_tensors='pt')", "transformers raises an error here"),
        ("x = tok('a')\nx['labels'] = x['input_ids']", "labels that the code makes"),
        ("tok('a', tokenizer_kwargs={1: 2})", "Not applied: 1"),
        ("pieces = ['[CLS]'] + tok.tokenize('a')", "puts around the pieces"),
        ("tok._tokenizer.normalizer.lowercase = False\ntok('A')", "Not applied: normalizer.lowercase=False"),
        ("tok.add_tokens(AddedToken('Zorp', normalized=False))\ntok('zorp')", "normalized is not read"),
        ("if args.more:\n    tok.add_tokens('zorp')\ntok('a')", "the added tokens, though that line may not"),
        (LOAD.format(BERT) + f"if x:\n    tok = AutoTokenizer.from_pretrained('{GPT2}')\ntok('a')", "choice of openai"),
        (LOAD.format(BERT) + "other_tokenizer('a')", "“other_tokenizer” is not defined"),
        ("tok('a')\nand then tok('b') is odd!", "left out: “and then tok('b')"),
        ("tok.add_tokens([“zorp”])\ntok('a')", "left out: “tok.add_tokens"),
    ],
)
def test_it_names_what_it_could_not_know(source, words):
    assert words in " ".join(inspect_code(source, BERT).remarks)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("texts = ['b', 'a']\ntexts.sort()\ntok(texts)", "texts.sort"),
        ("texts = ['a']\nfor row in data:\n    texts.append(row)\ntok(texts)", "texts.append"),
        ("text = “tea”\ntok(text)", "not valid Python"),
        ("tok('a')\nout = tok(“tea”)", "curly quotes"),
        ("tok('a')\nout = tok('tea'\n  max_length=3)", "not valid Python"),
        ("texts = ['a', 'b']\ndel texts[0]\ntok(texts)", "not known"),
        ("texts = ['a', 'b']\nrandom.shuffle(texts)\ntok(texts)", "random.shuffle"),
        ("kept = []\nfor t in 'ab':\n    if odd(t):\n        continue\n    kept.append(t)\ntok(kept)", "kept.append"),
        ("tok('a')\ncolumn.apply(tok.encode)", "column.apply"),
        ("IndexError: index out of range in self", r"\(1\) Tokens were added.*\(3\).*tokenloupe run your_script.py"),
        ('File "fit.py", line 2\n    tok(rows)\nTypeError: TextEncodeInput must be', "row is empty.*run fit.py"),
        ("tok.pad_token = '\\ud800'\ntok('a')", "special token"),
        ('File "a.py", line 2\n    ids = tok(text)\nKeyError: 3', "a traceback quotes are not read"),
        ("tags = 1\ntok([])\ntok(x)\nprint(encoding)", "not known"),
        ("x = 1;" * 20_000, "limit is 100,000"),
        ("f'" + "{x}" * 30_000 + "'", "braces"),
        ("x = 1\r" * 6000, "limit is 5,000"),
        ("a = []\na.extend([a] * 100_000)\ntok(a)", "too large"),
        ("tok(f(0x" + "f" * 9000 + "))", "very long expression"),
        ("tok(x" + ".a" * 400 + ")", "very long expression|nested too deeply"),
        ("print('hello')", "No call to a tokenizer"),
        ("tok('{0.__class__}'.format(1))", "not known without running"),
        ("tok(f'{1:>999999999999}')", "not known without running"),
        ("tok('a' * 9**9**9)", "not known without running"),
        ("tok('a' * 10000000000)", "too large"),
        ("tok('ab' * 600_000)", "limit is 1,000,000"),
        ("a = [1]\nfor _ in range(99):\n    a = (a, a)\ntok(a)", "too large"),
        ("a = []\na.append(a)\ntok(a)", "too large"),
        ("for a in range(9999):\n    for b in range(9999):\n        pass", "too many steps"),
        ("s = 'a' * 999\nfor _ in range(9):\n    s = s.replace('a', s)", "too large|limit is"),
        ("tok(" + "+".join(["'a'"] * 900) + "+ x" * 5000 + ")", "nested too deeply|cannot be read"),
        ("x = 1\n" * 6000, "limit is 5,000"),
        ("".join(f"tok.add_special_tokens({{'eos_token': '<{n}>'}})\n" for n in range(20)) + "tok('a')", "over 12"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_refusal_names_its_cause(source, words):
    with pytest.raises(TokenloupeError, match=words):
        inspect_code(source, BERT)


@pytest.mark.slow
def test_steps_that_are_few_but_slow_are_stopped():
    with pytest.raises(TokenloupeError, match="too many steps"):
        inspect_code("for n in range(9999):\n    " + "pass;" * 9999, BERT)


@pytest.mark.parametrize(
    ("paste", "title"),
    [
        ("typeerror: textinputsequence must be str", "not a text"),
        ("ValueError: too many dimensions 'str'", "one tensor"),
        ("torch.embedding(w, x, scale_grad_by_freq, sparse)\nRuntimeError: CUDA error: device-side assert", "too high"),
        ("    size = input_ids.shape\nAttributeError: 'list' object has no attribute 'shape'", "given lists"),
    ],
)
def test_an_error_is_known_in_its_other_wordings(paste, title):
    assert title in recognise_error(paste).title and looks_of(paste) == ["error"]


@pytest.mark.parametrize(
    "text",
    [
        "Call the tokenizer() function on a text.",
        "The tokenizer(the part that splits a text) is quick.",
        "No chat template is needed, and the expected sequence of length 5 is padded.",
        "RuntimeError: stack expects each tensor to be equal size, but got [3, 8, 8] at entry 0 and [3, 8, 9]",
        'File "a.py", line 2\n    ids = tokenizer(text)\nKeyError: 3',
        "words = get_tokenizer('basic_english')",
        "    print(image.shape)\nAttributeError: 'list' object has no attribute 'shape'",
    ],
)
def test_prose_and_unrelated_code_get_no_offer(text):
    assert looks_of(text) == []


def test_ids_that_are_written_out():
    assert ids("print(tok.decode([101, 5572, 102]))") == [[101, 5572, 102]]


def test_code_that_names_no_checkpoint_needs_one():
    with pytest.raises(TokenloupeError, match="checkpoint="):
        inspect_code("tokenizer('a')")


PIECES = ["tok", "(", ")", "'a'", ",", "[", "]", "=", "x", ".", "encode", "\n", " ", "*", "3", "if ", ":", "def f()"]
PIECES += ["tok('a'", "max_length=", "{", "}", "None", "+", ".add_tokens(", "lambda", "for x in ", ".pad_token", "**"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_paste_gives_a_result_or_our_error(paste):
    try:
        assert inspect_code(paste + "\ntok(x)" * ("x" in paste), BERT).rows
    except TokenloupeError as error:
        assert str(error)


CUTS = st.fixed_dictionaries(
    {},
    optional={
        "truncation": st.just(True),
        "max_length": st.integers(6, 40),
        "truncation_side": st.just("left"),
        "padding": st.just("max_length"),
        "padding_side": st.just("left"),
        "return_overflowing_tokens": st.just(True),
        "stride": st.just(1),
        "add_special_tokens": st.just(False),
        "split_special_tokens": st.just(True),
    },
)


def assert_reads_back(result):
    again = inspect_code(result.snippet)
    if result.tokenizer.origin.tiktoken_name or result.kind == "ids":
        assert [row.input_ids for row in again.rows] == [row.input_ids for row in result.rows]
        assert [row.labels for row in again.rows] == [row.labels for row in result.rows]
    else:
        assert [row.to_dict() for row in again.rows] == [row.to_dict() for row in result.rows]
    assert again.snippet == result.snippet


def chat(question, reply):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]


CALLS = {
    "text": lambda a, b, cut: loaded(BERT).inspect(a, **cut),
    "batch": lambda a, b, cut: loaded(GPT2).inspect([a, b], pad_token="<|endoftext|>", **cut),
    "target": lambda a, b, cut: loaded(T5).inspect(a, text_target=b, **cut),
    "answer": lambda a, b, cut: loaded(BERT).inspect(a, f"{b} tea time", answer="tea", **cut),
    "words": lambda a, b, cut: loaded(ROBERTA, add_prefix_space=True).inspect([a, "x", b], labels="O B-X I-X", **cut),
    "chat": lambda a, b, cut: loaded(SMOLLM).inspect_chat(chat(a, b), **cut),
    "completion": lambda a, b, cut: loaded(SMOLLM).inspect_completion(a, b, **cut),
    "trl": lambda a, b, cut: loaded(SMOLLM).inspect_completion(a, b, trainer="trl", **cut),
    "preference": lambda a, b, cut: loaded(SMOLLM).inspect_completion(
        chat(a, b)[:1], chat(a, b)[1:], chat(b, a)[1:], **cut
    ),
    "ids": lambda a, b, cut: loaded(BERT).inspect_ids(loaded(BERT).inspect(a).rows[0].input_ids),
    "tiktoken": lambda a, b, cut: loaded("gpt-4o").inspect(a, **cut),
    "estimate": lambda a, b, cut: loaded("gpt-4o").inspect_chat(chat(a, b), **cut),
}


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind != "text")) for kind in CALLS])
@given(first=texts, second=texts, cut=CUTS)
def test_our_own_snippets_read_back_to_the_same_result(kind, first, second, cut):
    if kind in ("tiktoken", "estimate"):
        shared_data("tiktoken")
    assert_reads_back(accepted(CALLS[kind], first, second, cut))


def test_inspect_takes_arguments_that_only_shape_the_output():
    shaping = {"return_tensors": "pt", "return_dict": True, "tokenize": True}
    assert (
        loaded(SMOLLM).inspect_chat(chat("a", "b"), **shaping).rows == loaded(SMOLLM).inspect_chat(chat("a", "b")).rows
    )


CUT = "def cut(text, length=9):\n    return tok.encode(text, truncation=True, max_length=length)\n"


@pytest.mark.parametrize(
    "lines",
    [
        'encode = tok.encode\nids = encode("an owl")',
        'short = partial(tok.encode, truncation=True, max_length=3)\nids = short("an owl")',
        'import functools\nbare = functools.partial(tok, add_special_tokens=False)\nids = bare("an owl").input_ids',
        'add = tok.add_tokens\nadd(["glamping"])\nids = tok.encode("glamping")',
        'def ids_of(encode):\n    return encode("an", "owl")\nids = ids_of(tok.encode)',
        'ids = partial(tok.encode, "an", add_special_tokens=False)("owl")',
        'list(map(tok.add_tokens, ["glamping", "zorp"]))\nids = tok.encode("zorp glamping")',
        'list(map(lambda word: tok.add_tokens([word]), ["glamping"]))\nids = tok.encode("glamping")',
        'map(tok.add_tokens, ["glamping"])\nids = tok.encode("glamping")',
        '(tok.add_tokens(word) for word in ["glamping"])\nids = tok.encode("glamping")',
        'map = {}\n(tok.add_tokens(word) for word in ["glamping"])\nids = tok.encode("glamping")',
        'ids = list(map(partial(tok.encode, "an"), ["ant", "owl"]))[-1]',
        'ids = list(map(tok.encode, ["a", "an"], ["bee", "owl"]))[-1]',
        'ids = tok.encode(" ".join(map(lambda word: word + "s", ["ant", "owl"])))',
        f'{CUT}ids = partial(partial(cut, length=9), length=3)("an old owl")',
        "class Rows:\n    def __init__(self):\n        self.short = partial(self.cut, length=3)\n"
        "    def cut(self, text, length=9):\n        return tok.encode(text, truncation=True, max_length=length)\n"
        '    def row(self):\n        return self.short("an old owl")\nids = Rows().row()',
    ],
)
def test_a_function_that_is_kept_or_handed_on_is_followed(lines):
    source = f'{LOAD.format(BERT)}from functools import partial\ntok("first")\n{lines}'
    exec(source, ran := {})
    assert ids(source) == [ran["ids"]]


@pytest.mark.parametrize(
    "line",
    [
        "rows.map(partial(tok, truncation=True, max_length=3), batched=True)",
        "rows.map(partial(cut, length=3))",
        "rows.map(cut, batched=True, fn_kwargs={'length': 3})",
        "rows.map(function=cut, fn_kwargs=dict(length=3))",
        "column.apply(cut, length=3)",
        "column.progress_apply(cut, args=(3,))",
        "frame.apply(tok.encode, axis=1, truncation=True, max_length=3)",
        "pool.imap(partial(cut, length=3), texts)",
        "DataLoader(rows, collate_fn=partial(cut, length=3))",
        "out = list(map(partial(cut, length=3), texts))",
        "(lambda: (lambda: (lambda: (lambda: (lambda: rows.map(partial(cut, length=3)))())())())())()",
    ],
)
def test_a_function_that_a_library_calls_has_the_arguments_that_the_code_gives_it(line):
    call = read_code(CUT + line, lambda *_: loaded(BERT))
    assert call.input is None and call.keywords == {"truncation": True, "max_length": 3}


@pytest.mark.parametrize("line", ["list(map(tok.add_tokens, words))", "words.apply(lambda one: tok.add_tokens(one))"])
def test_tokens_that_are_added_from_unknown_data_are_named(line):
    call = read_code(f"{LOAD.format(BERT)}{line}\ntok('a')", lambda *_: loaded(BERT))
    assert "Not known: the added tokens" in " ".join(call.remarks)


@pytest.mark.parametrize("line", ["cut('a', **more)", "rows.map(cut, fn_kwargs=more)", "column.apply(cut, args=more)"])
def test_a_default_is_not_trusted_beside_unknown_arguments(line):
    call = read_code(CUT + line, lambda *_: loaded(BERT))
    assert "max_length" not in call.keywords and "length" in " ".join(call.remarks)


def test_an_unknown_tokenizer_that_is_handed_to_a_function_is_taken_as_the_chosen_one():
    source = "def one(text, tokenizer):\n    return tokenizer('an owl')\nrows.map(partial(one, tokenizer=build()))"
    assert ids(source) == [list(loaded(BERT).inspect("an owl").rows[0].input_ids)]


@pytest.mark.parametrize("line", ["one(1)", "rows.map(one)"])
def test_a_function_under_an_unknown_condition_goes_its_own_sure_way(line):
    body = "text = 'an'\ntext = text + ' owl'\nif is_short:\n    return tok(text)\nreturn tok('no')"
    source = f"def one(row, is_short=True):\n{textwrap.indent(body, '    ')}\nif args.train:\n    {line}"
    assert ids(source) == ids("tok('an owl')")


@pytest.mark.parametrize("body", ["global texts\n    texts = ['b']", "texts.append('b')"])
def test_what_such_a_function_changes_outside_is_not_known(body):
    with pytest.raises(TokenloupeError, match="not known"):
        ids(f"texts = ['a']\ndef change():\n    {body}\nif args.train:\n    change()\ntok(texts)")
