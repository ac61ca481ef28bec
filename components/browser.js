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
