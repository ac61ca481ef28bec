"""A checkpoint can keep a chat template in several files, and its readers do not agree on which one counts.

A tokenizer takes chat_template.jinja, and else tokenizer_config.json. A processor, which models of images and sound
use, takes processor_config.json, then chat_template.json, and only then chat_template.jinja.
"""

from dataclasses import replace

from tokenloupe.core.model_facts import PROCESSOR, OtherTemplate
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.loading.files import PROCESSOR_CONFIG, PROCESSOR_TEMPLATE, TOKENIZER_CONFIG
from tokenloupe.loading.model_config import read_json

_FILES_BY_READER = {
    PROCESSOR: (PROCESSOR_CONFIG, PROCESSOR_TEMPLATE),
    f"a program that reads only {TOKENIZER_CONFIG}": (TOKENIZER_CONFIG,),
}


def with_other_templates(tokenizer: LoadedTokenizer) -> LoadedTokenizer:
    """Note the templates that differ from the tokenizer's own. One that has none of its own gets the processor's."""
    origin, found = tokenizer.origin, []
    for reader, files in _FILES_BY_READER.items():
        stated = ((file, read_json(origin.folder, file).get("chat_template")) for file in files)
        found += [OtherTemplate(reader, file, source) for file, source in stated if isinstance(source, str)][:1]
    if found and not tokenizer.chat_template and found[0].reader == PROCESSOR:
        tokenizer.pretrained.chat_template, origin = found[0].source, replace(origin, template_file=found[0].file)
    own = tokenizer.chat_template
    default = own.get("default") if isinstance(own, dict) else own
    others = tuple(one for one in found if _lines(one.source) != _lines(default or ""))
    return replace(tokenizer, origin=origin, facts=replace(tokenizer.facts, other_templates=others))


def _lines(source: str) -> str:
    """Jinja reads both kinds of line end alike, and drops a last one, which editors often add."""
    return source.replace("\r\n", "\n").removesuffix("\n")
