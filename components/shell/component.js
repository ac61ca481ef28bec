// Runs a widget's `draw` with data from a Streamlit run, or from the live channel if the widget is a slot.

import { channel } from "./channel.js";
import { drawNewest } from "./dom.js";
import { noteRun } from "./runs.js";

export function component(draw) {
  return (mounted) => {
    noteRun();
    return mounted.data.slot ? fillSlot(draw, mounted) : drawNewest(draw, mounted);
  };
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
