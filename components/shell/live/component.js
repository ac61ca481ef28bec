// Runs a widget's `draw` with data from a Streamlit run, or from the live channel if the widget is a slot.

import { channel } from "./channel.js";
import { drawNewest, listen, make } from "../dom.js";
import { askForRun, noteRun } from "./runs.js";

// The HTML from hosting/opening.py names the stylesheet, but a host may serve its own copy of Streamlit's HTML.
export async function stylesAreHere() {
  if (document.getElementById("tl-styles")) return;
  const link = Object.assign(make("link"), { rel: "stylesheet", href: new URL("widgets.css", import.meta.url) });
  await new Promise((resolve) => document.body.prepend(Object.assign(link, { onload: resolve, onerror: resolve })));
}

// Returns the `draw` of a widget's script, by the script's name.
let drawOf;

export function mount(mounted, findDraw) {
  const { script, ...data } = mounted.data;
  drawOf = findDraw;
  noteRun();
  if (data.slot) return fillSlot(mounted.parentElement, data.slot, script);
  return drawNewest(drawOf(script), withClicksInTurn({ ...mounted, data }));
}

async function nextReply() {
  const closer = new AbortController();
  await new Promise((resolve) => listen("reply", closer.signal, resolve));
  closer.abort();
}

// Puts a widget's clicks into the queue of runs.js. Otherwise a run that another script asks for could interrupt the
// click's run, and Streamlit would lose the click. A click also waits until the server has this tab's saved state,
// which would overwrite the click's effect if it came later.
function withClicksInTurn(mounted) {
  const setTriggerValue = async (...value) => {
    if (channel.hasToHandBack) await nextReply();
    askForRun(mounted.parentElement, () => mounted.setTriggerValue(...value));
  };
  return { ...mounted, setTriggerValue };
}

export function fillSlot(parentElement, slot, script) {
  const draw = drawOf(script);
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
