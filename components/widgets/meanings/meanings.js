// Says what a lane, a column or a special token means: on hover, on a tap, or on the keyboard's focus.
//
// An element with `data-meaning` has its own explanation. The keyboard cannot reach each of those, so one with
// `data-meanings` lists them all while the focus is in it. meanings.py has the words.

import { MEANINGS } from "../../constants.js";
import { make } from "../../shell/dom.js";
import { placeQuery, readPlace } from "../../shell/state/lesson_place.js";

const APP = new URL("../../../", import.meta.url);
const PAUSE_MS = 350;
const MARGIN_PIXELS = 8;

const tip = Object.assign(make("div", "tl-meaning"), { popover: "manual", role: "note", ariaLabel: "What it means" });
let timer = null;
let owner = null;

// Gives an element the meaning with this key, if there is one.
export function explain(element, key) {
  if (Object.hasOwn(MEANINGS, key ?? "")) element.dataset.meaning = key;
  else delete element.dataset.meaning;
  return element;
}

export function explainOnFocus(element, keys) {
  const known = keys.filter((key) => Object.hasOwn(MEANINGS, key)).join(" ");
  if (element.dataset.meanings !== known) element.dataset.meanings = known;
}

function drawMeaning([name, key]) {
  const [text, lesson] = MEANINGS[key];
  const link = Object.assign(make("a", "tl-link", "Lesson"), { target: "_blank", ariaLabel: `Lesson on ${name}` });
  // Without the seed, a student who looks something up would lose the set of practice that was assigned.
  link.href = new URL(`learn?${placeQuery({ ...readPlace(), lesson })}`, APP);
  return make("p", "", make("strong", "", make("bdi", "", name)), ` ${text} `, link);
}

const ownMeaning = (element) => [(element.querySelector(".tl-piece") ?? element).textContent, element.dataset.meaning];

// The theme's colours and fonts are set on each widget.
const widgetOf = (element) => (element.tokenloupeView ? element : widgetOf(element.parentElement));

function show(parent, meanings) {
  tip.replaceChildren(...meanings.map(drawMeaning));
  // Inside the widget, its links come next for the Tab key.
  parent.append(tip);
  tip.showPopover();
}

function hide() {
  clearTimeout(timer);
  owner = null;
  tip.remove();
}

function showBeside(element) {
  hide();
  if (!element?.isConnected) return;
  owner = element;
  tip.classList.remove("tl-docked");
  tip.style.cssText = "left: 0; top: 0";
  show(element.closest("[data-meanings]") ?? widgetOf(element), [ownMeaning(element)]);
  const [near, size] = [element, tip].map((one) => one.getBoundingClientRect());
  const left = Math.max(MARGIN_PIXELS, Math.min(near.left, innerWidth - size.width - MARGIN_PIXELS));
  const top = near.top - size.height > 4 * MARGIN_PIXELS ? near.top - size.height - 2 : near.bottom + 2;
  tip.style.cssText = `left: ${left}px; top: ${top}px`;
}

// A token in an exercise is a button, whose meaning could give the answer away.
const explained = (target) => (target.closest?.(".tl-exercise") ? null : target.closest?.("[data-meaning]"));

addEventListener("pointerover", ({ target, pointerType }) => {
  if (pointerType === "touch") return;
  clearTimeout(timer);
  const element = explained(target) ?? null;
  if (!tip.contains(target) && element !== owner) timer = setTimeout(() => showBeside(element), PAUSE_MS);
});
addEventListener("click", ({ target }) => tip.contains(target) || showBeside(explained(target)));
addEventListener("focusin", ({ target }) => {
  if (tip.contains(target) || !target.matches(":focus-visible")) return;
  const widget = target.closest("[data-meanings]");
  // Moving on from a token to a button of the same widget must leave the links within reach.
  if (widget?.contains(tip) && target.matches("button")) return;
  hide();
  if (!widget || target.matches("button") || document.documentElement.classList.contains("tl-presenting")) return;
  const lanes = widget.dataset.meanings.split(" ").filter(Boolean);
  const meanings = [...(target.dataset.meaning ? [ownMeaning(target)] : []), ...lanes.map((key) => [key, key])];
  tip.classList.add("tl-docked");
  tip.style.cssText = "";
  if (meanings.length) show(widget, meanings);
});
addEventListener("keydown", ({ key }) => key === "Escape" && hide());
addEventListener("input", hide);
addEventListener("scroll", () => owner && hide(), { capture: true, passive: true });
