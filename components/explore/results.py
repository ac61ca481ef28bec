"""The part of Explore that follows the keyboard: the tokens, the findings and the ID table."""

from collections.abc import Sequence
from dataclasses import replace

from components.explore import find_box, kinds
from components.explore.latest import Latest, latest
from components.explore.presenting_bar import shows_split
from components.explore.summary import draw_summary, layout_remarks
from components.explore.table_tab import fill_table
from components.shell import live
from components.shell.state import workspace
from components.shell.state.explore import ExploreState
from components.widgets import columns, figure_menu, max_length, notices, picker, token_view
from components.widgets.notices import Notice
from components.widgets.panel import slots_together
from tokenloupe.comparing.token_diff import diff
from tokenloupe.core.errors import Fix
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.chat.template import NoChatTemplateError
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.id_diff import compared_ids
from tokenloupe.rendering.svg import tokens_svg

CHAT_CHECKPOINT = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TYPE_A_PAIR = Notice("Type a second text.", "Until then, this is the first text alone.", "info")
_OTHER_LAYOUT = "This tokenizer does not join a pair as BERT does."


def results(tokenizer: LoadedTokenizer | None) -> None:
    with slots_together("results"):
        notices.slot("summary")
        token_view.slot("tokens")
        token_view.slot("target")
        columns.slot("difference")
        notices.slot("tried")
        notices.slot("findings")
        if workspace.current().present:
            figure_menu.slot("presented_figure")
    switch = Fix(f"Switch to {picker.short_name(CHAT_CHECKPOINT)}", {"checkpoint": CHAT_CHECKPOINT})
    offers = [switch] if CHAT_CHECKPOINT in picker.names() else []
    # The tokens would give away the split that a class is to predict.
    live.draw_with(lambda: _draw(tokenizer, offers) if tokenizer and not shows_split() else None)
    live.draw_with(lambda: draw_summary(tokenizer) if tokenizer and not shows_split() else None, key="summary")


def _draw(tokenizer: LoadedTokenizer, chat_offers: Sequence[Fix]) -> None:
    state, kind, needed = workspace.current(), kinds.current(), 0
    if kind.may_use_a_template:
        live.may_wait()
    with notices.catching("findings"):
        if kind.invitation and not state.typed.read_box(next(iter(state.typed.boxes))).strip():
            notices.note("", kind.invitation, key="findings")
            return
        try:
            now = latest(tokenizer)
        except NoChatTemplateError:
            detail = "Instruction-tuned checkpoints have one."
            if tokenizer.facts.is_openai_chat:
                detail += " To estimate the tokens by OpenAI's rule, give all the messages as a Chat."
            elif tokenizer.origin.tiktoken_name:
                detail += " For an estimate by OpenAI's rule, pick a chat model such as gpt-4o."
            if "chat_template" in state.typed.boxes:
                detail += " You can also write your own, under Template."
            notice = Notice("This checkpoint has no chat template.", detail, "info", chat_offers)
            notices.show([notice], key="findings", on_fix=state.apply)
        else:
            _draw_result(now, chat_offers)
            needed = _full_length(now.result)
    max_length.max_length(state.settings.max_length, needed=needed, key="max_length", on_change=state.set_max_length)


def _draw_result(now: Latest, chat_offers: Sequence[Fix]) -> None:
    state, explore, result, findings = workspace.current(), ExploreState.current(), now.result, now.findings
    boxes = {field.name: box for box, field in state.typed.boxes.items() if box not in state.typed.list_boxes} | {
        "messages": "message_{}"
    }
    token_view.token_view(
        result,
        key="tokens",
        boxes=boxes,
        colour_by=state.colour_by,
        view=state.view,
        hidden=state.hidden if state.present else (),
        faults=[cell for finding in findings if finding.severity != "note" for cell in finding.cells],
        found=find_box.fill(result) if find_box.is_open() else (),
        on_view=lambda layout: setattr(state, "view", layout),
        on_select=lambda selection: setattr(explore, "selection", tuple(selection)),
        on_explain=lambda: setattr(explore, "tab", "Split"),
    )
    if result.target:
        target_box = {"text": boxes["text_target"]} if "text_target" in boxes else {}
        token_view.token_view(
            result.target, key="target", boxes=target_box, view=state.view, budget=False, title="Target", is_target=True
        )
    if result.expected:
        _draw_difference(result, result.expected)
    # An empty box is one that has yet to be typed in, and no mistake.
    invited = () if result.call_texts.is_batch else ("empty-pair",)
    items = [_TYPE_A_PAIR if finding.code in invited else notices.of_finding(finding) for finding in findings]
    items += [Notice(_OTHER_LAYOUT, remark, "note") for remark in layout_remarks(result)]
    if result.kind == "completion" and result.tokenizer.facts.generates is False:
        detail = "The row and its labels are what a trainer would make, but only a generating model learns from them."
        items.insert(0, Notice("This model does not generate text.", detail, "info", chat_offers))
    if state.present:
        items = [replace(item, badges=()) for item in items if item.tone != "note"]
    notices.show(
        items, key="findings", boxes=boxes, result=result, on_fix=state.apply, signals_from_below=not state.present
    )
    if state.present:
        figure_menu.figure_menu(lambda: figure_of(result), key="presented_figure")
    elif explore.tab == "Table":
        fill_table(result)


def figure_of(result: Encoded) -> str:
    """The tokens as an SVG, drawn as the page shows them."""
    state = workspace.current()
    hidden = state.hidden if state.present else ()
    return tokens_svg(result, colour_by=state.colour_by, layout=state.view, hidden=hidden)


def _draw_difference(result: Encoded, expected: Encoded) -> None:
    """The first row whose IDs are not those of its text, aligned with them."""
    for number in range(min(len(result.rows), len(expected.rows))):
        ids, wanted = compared_ids(result, number)
        if ids != wanted:
            name = "These IDs" if len(result.rows) == 1 else f"Row {number + 1:,}"
            sides = {name: result.tokenizer, "The text's": result.tokenizer}
            columns.diff_view(diff(ids, wanted), sides, key="difference")
            return


def _full_length(result: Encoded) -> int:
    """The max length that would keep everything."""
    first = result.rows[0]
    if len(result.rows) == 1:
        return len(first) - first.padding + sum(len(part.input_ids) for part in first.dropped)
    inserted = first.special_tokens_mask.count(1) - first.padding
    return inserted + sum(len(segment.input_ids) for segment in result.segments)
