const kept = (window.tokenloupeKept ??= { session: null, parameters: null });

function longLink() {
  const address = performance.getEntriesByType("navigation")[0]?.name ?? location.href;
  const parameters = new URLSearchParams(new URL(address).hash.slice(1));
  return parameters.has("text") ? Object.fromEntries(parameters) : null;
}

function beforeRestart() {
  // A box on the page hands back its own text, which is newer than this copy.
  const { text, pair, ...settings } = kept.parameters;
  return document.getElementById("tl-box-text") ? settings : kept.parameters;
}

// After a reconnection Streamlit waits for a full run, and typing only asks for a fragment that a new server lacks.
function rerunOnReconnection(view) {
  const app = document.querySelector(".stApp");
  const observer = new MutationObserver(() => {
    if (app.dataset.testConnectionState === "CONNECTED") view.setStateValue("reconnected", Date.now());
  });
  observer.observe(app, { attributeFilter: ["data-test-connection-state"] });
  return observer;
}

export default function ({ parentElement, data, setStateValue }) {
  const view = mountOnce(parentElement, () => parentElement.appendChild(make("div", "tl-empty")));
  view.setStateValue = setStateValue;
  view.observer ??= rerunOnReconnection(view);
  const isNewSession = kept.session !== data.session;
  const parameters = !isNewSession ? null : kept.session ? beforeRestart() : longLink();
  Object.assign(kept, data);
  if (parameters) setStateValue("handed", { session: data.session, parameters });
  return () => view.observer.disconnect();
}
