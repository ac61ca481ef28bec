import { channel } from "../../shell/live/channel.js";
import { make, mountOnce } from "../../shell/dom.js";
import "../chips/stepper.js";

class Slider {
  constructor(parent, { step }) {
    this.input = Object.assign(make("input"), { type: "range", oninput: () => this.send() });
    [this.name, this.shown] = [make("span"), make("strong")];
    const button = (label, by) => Object.assign(make("button", "", label), { onclick: () => this.step(by) });
    const buttons = step ? [button("Back", -1), button(step, 1)] : [];
    const label = make("label", "", make("span", "", this.name, " ", this.shown), this.input);
    const root = parent.appendChild(make("div", "tl-stepper tl-slider", ...buttons, label));
    // stepper.js sends the arrow keys to what has this class.
    if (step) Object.assign(root, { step: (by) => this.step(by) }).classList.add("tl-stepped");
  }

  step(by) {
    this.input.value = this.input.valueAsNumber + by;
    this.send();
  }

  send() {
    this.showValue();
    this.component.setStateValue("value", this.input.valueAsNumber);
  }

  showValue() {
    this.shown.textContent = this.input.valueAsNumber.toLocaleString("en");
  }

  update(component) {
    const { label, first, last, value } = (this.component = component).data;
    Object.assign(this.input, { min: first, max: last, ariaLabel: label });
    this.name.textContent = label;
    // An answer to an earlier move must not pull back what is being dragged.
    if (!channel.isWaiting || !this.shown.textContent) this.input.value = value;
    this.showValue();
  }
}

export default function (component) {
  mountOnce(component.parentElement, () => new Slider(component.parentElement, component.data)).update(component);
}
