import { make, mountOnce, patchChildren } from "../../shell/dom.js";

const SAID_MS = 2000;

async function copy(code) {
  // A page that is served without HTTPS has no clipboard.
  try {
    await navigator.clipboard.writeText(code.textContent);
    return "Copied";
  } catch {
    getSelection().selectAllChildren(code);
    return "Now press Ctrl+C or ⌘C";
  }
}

function createBlock(parent) {
  // It may scroll, so the keyboard must be able to reach it.
  const code = Object.assign(make("pre"), { tabIndex: 0, role: "group" });
  const button = Object.assign(make("button", "", "Copy"), { ariaLive: "polite" });
  button.onclick = async () => {
    button.textContent = await copy(code);
    setTimeout(() => (button.textContent = "Copy"), SAID_MS);
  };
  parent.append(make("div", "tl-code-block", code, button));
  return code;
}

export default function ({ parentElement, data }) {
  const code = mountOnce(parentElement, () => createBlock(parentElement));
  code.ariaLabel = data.label;
  code.classList.toggle("tl-code-scrolls", data.scrolls);
  patchChildren(code, data.parts, ([look, text]) => make("span", look && `tl-code-${look}`, text));
}
