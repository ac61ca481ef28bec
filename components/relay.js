export default function (component) {
  mountOnce(component.parentElement, () => component.parentElement.appendChild(make("div", "tl-empty")));
  const carried = { ...component, data: JSON.parse(new TextDecoder().decode(component.data)) };
  relay.carried = carried;
  for (const fill of relay.slots.values()) fill();
  return () => relay.carried === carried && (relay.carried = null);
}
