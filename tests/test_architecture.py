"""import-linter holds the layers. This holds what it cannot see."""

import ast
import re
import subprocess
import sys

import pytest

from tests.support import ROOT
from tokenloupe.findings import codes

HEAVY = {"transformers", "torch", "streamlit", "pandas", "pyarrow", "tiktoken", "huggingface_hub"}
# The modules of each library that its documentation describes.
PUBLIC_MODULES = re.compile(r"transformers(\.utils)?|tokenizers(\.\w+)?|tiktoken")
UNDERSCORED_BUT_NOT_THEIRS = {"_replace", "_asdict", "_fields", "_exit"}  # Named tuples' and os's.


def test_reaching_load_imports_no_heavy_library():
    code = "import sys; from tokenloupe import load; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())
    assert "tokenloupe.api" in imported
    assert not HEAVY & imported


def private_uses(source):
    """The undocumented modules that some code imports, and the underscored names that it takes from others' objects."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef) and not node.name.endswith("__")}
    own |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"}
    modules, names = [], []
    for node in nodes:
        match node:
            case ast.Import():
                modules += [alias.name for alias in node.names]
            case ast.ImportFrom(module=str(module)):
                modules.append(module)
            case ast.Call(ast.Name("import_module"), [ast.Constant(str(module))]):
                modules.append(module)
            case ast.Call(ast.Name("hasattr" | "getattr" | "setattr"), [_, ast.Constant(str(name)), *_]):
                names.append(name)
            case ast.Attribute(attr=name):
                names.append(name)
    theirs = [module for module in modules if module.startswith(("transformers", "tokenizers", "tiktoken"))]
    private = {name for name in names if re.fullmatch(r"_[a-z]\w*|__[gs]etstate__", name)}
    return {one for one in theirs if not PUBLIC_MODULES.fullmatch(one)} | (private - own - UNDERSCORED_BUT_NOT_THEIRS)


def test_the_tokenizer_libraries_insides_stay_in_one_module_each():
    files = [file for folder in ("tokenloupe", "components", "pages") for file in (ROOT / folder).rglob("*.py")]
    uses = {file.name: found for file in files if (found := private_uses(file.read_bytes()))}
    assert uses.pop("internals.py") == {"_state", "_new_widget_state"}  # These are Streamlit's.
    assert uses.keys() == {"transformers_internals.py", "tokenizers_internals.py", "tiktoken_internals.py"}, uses


@pytest.mark.parametrize(
    "source",
    [
        "from transformers.utils.chat_template_utils import render_jinja_template",
        "import_module('transformers.models.auto.modeling_auto')",
        "import tiktoken_ext.openai_public",
        "hasattr(pretrained, '_switch_to_target_mode')",
        "pretrained._tokenizer = backend",
        "model.__getstate__()",
    ],
)
def test_each_way_of_reaching_inside_is_noticed(source):
    assert private_uses(source)


def packages_that_read(attribute):
    files = [file for folder in ("tokenloupe", "components", "pages") for file in (ROOT / folder).rglob("*.py")]
    return {
        "/".join(file.relative_to(ROOT).parts[:2])
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr == attribute
    }


def test_transformers_shared_object_stays_in_the_two_lowest_layers():
    assert packages_that_read("pretrained") == {"tokenloupe/core", "tokenloupe/loading"}


def test_a_finding_is_declared_by_one_subject_and_spelled_in_at_most_three_files():
    folders = [ROOT / folder for folder in ("tokenloupe", "components", "pages")]
    sources = {file: file.read_text("utf-8") for one in folders for file in [*one.rglob("*.py"), *one.rglob("*.js")]}
    for code in codes.CODES:
        # One code is an ordinary word, so it counts only as a string.
        spelling = re.compile(rf"(?<![\w-]){code}(?![\w-])" if "-" in code else f'"{code}"')
        files = [file for file, source in sources.items() if spelling.search(source)]
        declaring = [file for file in files if f'"{code}": Rule(' in sources[file]]
        assert len(files) <= 3 and [file.parent.name for file in declaring] == ["subjects"], (code, files)


def test_every_subjects_codes_are_ranked_and_only_known_ones_outrank():
    subjects = "".join(file.read_text("utf-8") for file in (ROOT / "tokenloupe/findings/subjects").glob("*.py"))
    assert sorted(re.findall(r'"([\w-]+)": Rule\(', subjects)) == sorted(codes.RANKS) == sorted(codes.CODES)
    named = {one for winner, losers in codes.OUTRANKS.items() for one in (winner, *losers) if isinstance(one, str)}
    assert named <= codes.CODES.keys()


def test_streamlits_internals_stay_in_one_place():
    internal = re.compile(r"data-test|\.st[A-Z]|(from|import) streamlit\.(?!components)")
    files = [file for folder in ("tokenloupe", "components", "pages") for file in (ROOT / folder).rglob("*")]
    users = {
        file.name
        for file in files
        if file.suffix in (".py", ".js", ".css") and internal.search(file.read_text(encoding="utf-8"))
    }
    assert users == {"internals.py", "internals.js", "internals.css", "serve.py"}
