import { make, mountOnce, sentence } from "../../shell/dom.js";

const TAGS = { removed: "del", added: "ins" };

function drawChip({ text, look, under }) {
  const piece = make(TAGS[look] ?? "span", `tl-chip-text tl-look-${look}`, make("bdi", "", text));
  return under.length ? make("span", "tl-chip", piece, ...under.map((line) => make("small", "", line))) : piece;
}

function drawLine({ label, sublabel, note, running, chips }) {
  const body = make("div", "tl-line-body", make("div", running ? "tl-running" : "tl-chips", ...chips.map(drawChip)));
  if (note) body.append(make("div", "tl-line-note", ...sentence(note)));
  const heading = make("div", "tl-line-label", make("strong", "", label), make("small", "", sublabel));
  return make("div", "tl-line", ...(label || sublabel ? [heading] : []), body);
}

// Starts with every step in view, so that the answer is there at a glance.
function drawStepper(list) {
  const lines = [...list.children];
  const slider = Object.assign(make("input"), { type: "range", min: 1, max: lines.length, ariaLabel: "Step" });
  const place = make("span");
  const show = (step) => {
    slider.value = step;
    const shown = slider.valueAsNumber;
    lines.forEach((line, index) => (line.hidden = index >= shown));
    place.textContent = `Step ${shown} of ${lines.length}`;
    list.scrollTop = list.scrollHeight;
  };
  const button = (label, target) => Object.assign(make("button", "", label), { onclick: () => show(target()) });
  slider.oninput = () => show(slider.valueAsNumber);
  place.ariaLive = "polite";
  const controls = make(
    "div",
    "tl-stepper",
    button("Restart", () => 1),
    button("Back", () => slider.valueAsNumber - 1),
    button("Next", () => slider.valueAsNumber + 1),
    slider,
    place,
  );
  Object.assign(list, { tabIndex: 0, role: "group", ariaLabel: "Steps" });
  list.classList.add("tl-steps");
  list.before(controls);
  show(lines.length);
}

export default function ({ parentElement, data }) {
  const root = mountOnce(parentElement, () => parentElement.appendChild(make("div")));
  const drawn = JSON.stringify(data);
  if (root.drawn === drawn) return;
  root.drawn = drawn;
  const list = make("div", "tl-chip-lines", ...data.lines.map(drawLine));
  root.replaceChildren(list);
  if (data.stepper && data.lines.length > 1) drawStepper(list);
}
