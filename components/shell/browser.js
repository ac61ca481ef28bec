// Helpers for every browser component. Text only ever enters the page as text nodes.

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

// Streamlit calls a component again on every change of data; `create` runs the first time only.
function mountOnce(parent, create) {
  return (parent.tokenloupeView ??= create());
}

// Streamlit imports the script for each update, and while it is still loading, two imports can finish in either order.
function newestOnly(draw) {
  return (component) => {
    const { parentElement: parent } = component;
    const isBytes = component.data instanceof Uint8Array;
    const { sentAt = 0, ...data } = isBytes ? JSON.parse(new TextDecoder().decode(component.data)) : component.data;
    if (sentAt >= (parent.tokenloupeSentAt ?? 0)) {
      parent.tokenloupeSentAt = sentAt;
      parent.tokenloupeCleanUp = draw({ ...component, data });
    }
    return parent.tokenloupeCleanUp;
  };
}

// Components on one page talk through window events, so that pointing needs no trip to the server.
function announce(topic, detail) {
  window.dispatchEvent(new CustomEvent(`tokenloupe:${topic}`, { detail }));
}

function listen(topic, signal, handler) {
  window.addEventListener(`tokenloupe:${topic}`, (event) => handler(event.detail), { signal });
}

// A message's “quoted” parts are users' text, which must not reorder the sentence if it runs right to left.
function sentence(text) {
  return text.split(/(?<=“)([^“”]*)(?=”)/).map((part, index) => (index % 2 ? make("bdi", "", part) : part));
}

const relay = (window.tokenloupeRelay ??= { slots: new Map(), carried: null });

// Lets a component be drawn as a slot, whose data comes and whose values go through the page's relay (relay.py).
function relayable(draw) {
  return (component) => {
    const { parentElement, data } = component;
    if (!data.slot) return draw(component);
    const send = (method) => (name, value) => relay.carried?.[method](`${data.slot}/${name}`, value);
    const fill = () => {
      const own = relay.carried?.data[data.slot];
      parentElement.classList.toggle("tl-empty", !own);
      if (!own) return parentElement.tokenloupeView?.clear?.();
      const senders = { setStateValue: send("setStateValue"), setTriggerValue: send("setTriggerValue") };
      parentElement.tokenloupeClose = draw({ parentElement, data: own, ...senders });
    };
    relay.slots.set(data.slot, fill);
    fill();
    return () => {
      if (relay.slots.get(data.slot) === fill) relay.slots.delete(data.slot);
      parentElement.tokenloupeClose?.();
    };
  };
}
