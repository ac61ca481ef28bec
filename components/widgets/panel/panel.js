// Holds a changing list of widgets, each of which is a slot of the live channel.

import { fillSlot } from "../../shell/live/component.js";
import { make, mountOnce } from "../../shell/dom.js";

class Panel {
  constructor(parent) {
    this.root = parent.appendChild(make("div", "tl-panel"));
    this.widgets = new Map();
  }

  // A widget that stays keeps its element, and so its focus and its scroll position.
  show(widgets) {
    const wanted = new Map(widgets.map((widget) => [`${widget}`, widget]));
    for (const [name, widget] of this.widgets) {
      if (wanted.has(name)) continue;
      widget.close();
      widget.element.remove();
      this.widgets.delete(name);
    }
    [...wanted].forEach(([name, [slot, script]], place) => {
      const isNew = !this.widgets.has(name);
      const widget = this.widgets.get(name) ?? { element: make("div") };
      this.widgets.set(name, widget);
      const there = this.root.children[place] ?? null;
      if (there !== widget.element) this.root.insertBefore(widget.element, there);
      if (isNew) widget.close = fillSlot(widget.element, slot, script);
    });
  }

  clear() {
    this.show([]);
  }
}

export default function ({ parentElement, data }) {
  const panel = mountOnce(parentElement, () => new Panel(parentElement));
  panel.show(data.widgets);
  return () => panel.clear();
}
