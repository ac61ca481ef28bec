// Runs a widget's `draw` with data from a Streamlit run, or from the live channel if the widget is a slot.

import { channel } from "./channel.js";

export function component(draw) {
  return (mounted) => (mounted.data.slot ? fillSlot(draw, mounted) : drawNewest(draw, mounted));
}

// Streamlit imports the script for each update, and while it is still loading, two imports can finish in either order.
function drawNewest(draw, mounted) {
  const { parentElement: parent } = mounted;
  const { sentAt, ...data } = mounted.data;
  if (sentAt >= (parent.tokenloupeSentAt ?? 0)) {
    parent.tokenloupeSentAt = sentAt;
    parent.tokenloupeClose = draw({ ...mounted, data });
  }
  return () => parent.tokenloupeClose?.();
}

function fillSlot(draw, { parentElement, data: { slot } }) {
  const senders = {
    setStateValue: (name, value) => channel.setValue({ slot, name, value }),
    setTriggerValue: (name, value) => channel.setValue({ slot, name, value, is_trigger: true }),
  };
  const stop = channel.watchSlot(slot, (data) => {
    parentElement.classList.toggle("tl-empty", !data);
    if (data) parentElement.tokenloupeClose = draw({ parentElement, data, ...senders });
    else parentElement.tokenloupeView?.clear?.();
  });
  return () => {
    stop();
    parentElement.tokenloupeClose?.();
  };
}
