"""The facts that make the contract between a tokenizer and its model."""

import streamlit as st

from components.widgets import notices
from components.widgets.fact_tables import Cell, Table, tables
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, visible
from tokenloupe.describing.contract import Contract, read_contract

_MOST_SPECIAL = 10


def facts_view(tokenizer: LoadedTokenizer) -> None:
    with st.spinner("Reading the tokenizer…"):
        contract = tokenizer.derived(read_contract)
    if contract.embedding_rows and contract.highest_id >= contract.embedding_rows:
        warning = notices.Notice(
            "Some IDs have no embedding.",
            f"IDs go up to {contract.highest_id:,}, and the model has {contract.embedding_rows:,} rows. "
            f"Call model.resize_token_embeddings({contract.highest_id + 1}).",
        )
        notices.show([warning], key="facts_warning")
    stages = Table("Stages", list(contract.stages.items()), wide=True)
    sections = (_identity, _special_tokens, _sizes, _limits, _templates)
    tables([*(section(contract) for section in sections), stages], key="facts")


def _identity(contract: Contract) -> Table:
    rows: list[tuple[str, Cell]] = [
        ("Class", (contract.class_name,)),
        ("Algorithm", contract.algorithm),
        ("Hub revision", (contract.revision,) if contract.revision else "not from the Hub"),
        ("Libraries", ", ".join(f"{name} {number}" for name, number in contract.versions.items())),
        ("Fingerprint", (contract.fingerprint,)),
    ]
    return Table(
        "Identity", rows, note="The fingerprint changes whenever a change to the tokenizer could change an ID."
    )


def _special_tokens(contract: Contract) -> Table:
    named = sum(bool(special.roles) for special in contract.special_tokens)
    shown = (
        contract.special_tokens if len(contract.special_tokens) <= _MOST_SPECIAL else contract.special_tokens[:named]
    )
    rows = [((visible(special.token),), special.id, ", ".join(special.roles)) for special in shown]
    hidden = len(contract.special_tokens) - len(shown)
    note = f"{hidden:,} more have no role. Vocabulary lists them under the kind Special." if hidden else ""
    return Table("Special tokens", rows, ("Token", "ID", "Role") if rows else (), note if rows or note else "None.")


def _sizes(contract: Contract) -> Table:
    rows: list[tuple[Cell, ...]] = [
        ("Without added tokens", contract.vocab_size, ("tokenizer.vocab_size",)),
        ("With added tokens", contract.size, ("len(tokenizer)",)),
        ("Embedding rows", contract.embedding_rows, ("config.vocab_size",))
        if contract.embedding_rows
        else ("Embedding rows", "", "unknown without a config.json"),
    ]
    return Table("Vocabulary sizes", rows)


def _limits(contract: Contract) -> Table:
    rows = [(limit.used_by, limit.tokens, limit.source) for limit in contract.limits]
    if not rows:
        return Table("Length limits", [], note="Its files state none, so truncation needs a max length from you.")
    return Table("Length limits", rows, ("Used by", "Tokens", "Source"))


def _templates(contract: Contract) -> Table:
    rows = [
        (
            name,
            tuple(map(visible, template.tokens)),
            count(template.added, "token"),
            "not returned" if template.type_ids is None else (" ".join(map(str, template.type_ids)),),
        )
        for name, template in (("One text", contract.single), ("A pair", contract.pair))
    ]
    return Table("Templates", rows, ("Input", "What the model receives", "Adds", "token_type_ids"), wide=True)
