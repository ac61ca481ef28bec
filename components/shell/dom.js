// Helpers for every widget's script. They add text only as text nodes, so a visitor's text is never read as HTML.

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

// Gives `parent` one child for each of `items`. It calls `draw` only for the items that changed since the last call.
export function patchChildren(parent, items, draw) {
  while (parent.childElementCount > items.length) parent.lastChild.remove();
  items.forEach((item, place) => {
    const [old, signature] = [parent.children[place], JSON.stringify(item)];
    if (old?.signature === signature) return;
    const element = Object.assign(draw(item, place), { signature });
    if (old) old.replaceWith(element);
    else parent.append(element);
  });
}

// Returns what `create` made the first time. A widget is called at every change of its data, but builds its view once.
export function mountOnce(parent, create) {
  return (parent.tokenloupeView ??= create());
}

// Draws a widget, unless newer data has been drawn already. Streamlit imports a widget's script for each update, and
// while the script is still loading, two updates can arrive in the wrong order.
export function drawNewest(draw, mounted) {
  const { parentElement: parent } = mounted;
  const { sentAt, ...data } = mounted.data;
  if (sentAt >= (parent.tokenloupeSentAt ?? 0)) {
    parent.tokenloupeSentAt = sentAt;
    parent.tokenloupeClose = draw({ ...mounted, data });
  }
  return () => parent.tokenloupeClose?.();
}

// Widgets on one page talk through window events. So pointing at a token can mark its text without asking the server.
export function announce(topic, detail) {
  window.dispatchEvent(new CustomEvent(`tokenloupe:${topic}`, { detail }));
}

export function listen(topic, signal, handler) {
  window.addEventListener(`tokenloupe:${topic}`, (event) => handler(event.detail), { signal });
}

// Splits a message into nodes, with each “quoted” part in a <bdi>. Those parts are a visitor's text, which would
// otherwise reorder the words around it if it runs right to left.
export function sentence(text) {
  return text.split(/(?<=“)([^“”]*)(?=”)/).map((part, index) => (index % 2 ? make("bdi", "", part) : part));
}
