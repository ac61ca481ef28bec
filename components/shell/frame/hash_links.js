// Opens a link whose parameters come after a #, as those of a long link do.
//
// A browser leaves that part of an address out of its requests, so it goes to the server over the live channel.

import { channel } from "../live/channel.js";

function followHash(address) {
  const { hash } = new URL(address);
  if (!hash.includes("=")) return;
  channel.follow(Object.fromEntries(new URLSearchParams(hash.slice(1))));
  // Remove the # from the address, or a reload would put the link's text back over the visitor's edits.
  history.replaceState(history.state, "", location.pathname + location.search);
}

export function startHashLinks() {
  addEventListener("hashchange", (event) => followHash(event.newURL));
  // Streamlit has usually removed the # by now, but the browser remembers the address that was opened.
  followHash(location.hash ? location.href : performance.getEntriesByType("navigation")[0].name);
}
