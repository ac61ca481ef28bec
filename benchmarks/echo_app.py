"""The baseline: a plain Streamlit app whose box sends each edit, and whose rerun echoes how the text begins."""

import streamlit as st

# One edit travels at a time, and the next carries all that was typed meanwhile.
_SCRIPT = """
export default function ({ parentElement, data, setStateValue }) {
  const box = (parentElement.box ??= parentElement.appendChild(document.createElement("textarea")));
  Object.assign(box, { ariaLabel: "Text", rows: 3, spellcheck: false, style: "width: 100%; font-size: 1.1rem" });
  box.edits ??= 0;
  const send = () => {
    box.isWaiting = data.received !== box.edits;
    if (box.isWaiting) setStateValue("edit", { text: box.value, number: (box.sent = box.edits) });
  };
  box.oninput = () => {
    box.edits += 1;
    if (!box.isWaiting) send();
  };
  if (data.received === box.sent) send();
}
"""

box = st.components.v2.component("echo_box", js=_SCRIPT, isolate_styles=False)
edit = st.session_state.get("box", {}).get("edit") or {"text": "", "number": 0}
box(key="box", data={"received": edit["number"]}, on_edit_change=lambda: None)
st.text(f"{len(edit['text'])} characters: {edit['text'][:80]}")
