// Saves the file that a download button made. Its address comes in a reply, and hosting/server.py serves it.

import { listen, make } from "../dom.js";

export function startDownloads() {
  listen("reply", undefined, ({ download: href }) => {
    if (href) Object.assign(make("a"), { href, download: "" }).click();
  });
}
