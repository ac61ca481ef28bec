"""Write Python that reproduces a result with transformers alone."""

from tokenloupe.core.python_code import call_arguments, call_line, literal, loading_lines
from tokenloupe.encoding.result import Encoded


def write_snippet(result: Encoded) -> str:
    """Code that leaves its result in `encoding`."""
    origin, inputs, settings = result.tokenizer.origin, result.inputs, result.settings
    texts = {"text": inputs.text} | ({} if inputs.text_pair is None else {"text_pair": inputs.text_pair})
    lines = [
        "from transformers import AutoTokenizer",
        "",
        *loading_lines(origin, settings),
        "",
        *(f"{name} = {literal(value)}" for name, value in texts.items()),
        call_line("encoding = tokenizer", list(texts), call_arguments(settings)),
        "print(encoding)",
    ]
    return "\n".join(lines) + "\n"
