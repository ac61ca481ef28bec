export default function (component) {
  mountOnce(component.parentElement, () => component.parentElement.appendChild(make("div", "tl-empty")));
  relay.carried = component;
  for (const fill of relay.slots.values()) fill();
  return () => relay.carried === component && (relay.carried = null);
}
