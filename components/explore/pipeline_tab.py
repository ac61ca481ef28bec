"""The text after each stage of the tokenizer."""

from components.widgets import paragraph
from components.widgets.chips import Chip, Line, chip_lines
from tokenloupe.core.pieces import show_characters, show_running_text
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.pipeline import MAX_CHARACTERS, MAX_TOKENS, Stretch, trace_pipeline


def show_pipeline(result: Encoded) -> None:
    pipeline = trace_pipeline(result)
    lines = [
        Line(
            [_chip(part, stage.name == "Normalizer") for part in parts],
            label="" if index else stage.name,
            sublabel="second text" if index else stage.component,
            note=stage.purpose if index == len(stage.lines) - 1 else "",
            running=stage.name == "Normalizer",
        )
        for stage in pipeline.stages
        for index, parts in enumerate(stage.lines)
    ]
    scope = " It follows the first window." if len(result.rows) > 1 else ""
    if pipeline.is_shortened:
        scope += f" Only the first {MAX_CHARACTERS:,} characters and {MAX_TOKENS} tokens are shown."
    about = f"The text after each stage. What a stage removes is struck out, and what it adds is underlined.{scope}"
    paragraph.caption(about, key="pipeline_about")
    chip_lines(lines, key="pipeline")


def _chip(part: Stretch, is_running: bool) -> Chip:
    is_plain_text = part.change == "kept" and (is_running or part.text.strip(" ").count(" "))
    return Chip((show_running_text if is_plain_text else show_characters)(part.text), part.change)
