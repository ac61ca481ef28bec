import { make, mountOnce } from "../../shell/dom.js";

const STEPS = { ArrowRight: 1, ArrowLeft: -1 };

function createStrip(parent, { label }) {
  const strip = Object.assign(make("div", "tl-tabs"), { role: "tablist", ariaLabel: label });
  strip.onclick = ({ target }) => target.role === "tab" && strip.open(target.textContent);
  strip.onkeydown = (event) => {
    const tabs = [...strip.children];
    const next = { Home: 0, End: -1 }[event.key] ?? (tabs.indexOf(event.target) + STEPS[event.key]) % tabs.length;
    if (Number.isNaN(next)) return;
    event.preventDefault();
    tabs.at(next).focus();
    tabs.at(next).click();
  };
  return parent.appendChild(strip);
}

export default function ({ parentElement, data, setTriggerValue }) {
  const strip = mountOnce(parentElement, () => createStrip(parentElement, data));
  strip.open = (name) => setTriggerValue("open", name);
  if (strip.textContent !== data.names.join("")) {
    strip.replaceChildren(...data.names.map((name) => Object.assign(make("button", "", name), { role: "tab" })));
  }
  for (const tab of strip.children) {
    const isOpen = tab.textContent === data.current;
    Object.assign(tab, { ariaSelected: `${isOpen}`, tabIndex: isOpen ? 0 : -1 });
  }
  // The panel is a Streamlit container, which may arrive after this.
  const namePanel = () => {
    const panel = document.querySelector(`.st-key-${data.panel}`);
    if (panel) Object.assign(panel, { role: "tabpanel", ariaLabel: data.current });
    else strip.waiting = setTimeout(namePanel, 100);
  };
  clearTimeout(strip.waiting);
  namePanel();
  return () => clearTimeout(strip.waiting);
}
