import { announce, make, mountOnce, sentence } from "../../shell/dom.js";

function drawNotice(notice, choose) {
  const body = make(
    "div",
    "tl-notice-body",
    make("strong", "", ...sentence(notice.headline)),
    ...sentence(` ${notice.detail}`),
  );
  if (notice.badges.length) {
    const badges = notice.badges.map(({ name, note }) =>
      make("span", "tl-badge", name, make("em", "", note && ` ${note}`)),
    );
    body.append(make("div", "tl-badges", ...badges));
  }
  const buttons = notice.fixes.map((label) => {
    const button = make("button", "tl-link", label);
    button.onclick = () => choose(label);
    return button;
  });
  const element = make("div", `tl-notice tl-${notice.tone}`, body, make("div", "tl-fixes", ...buttons));
  element.role = notice.tone === "error" ? "alert" : "note";
  if (notice.code) element.dataset.finding = notice.code;
  if (notice.places.length) {
    element.tabIndex = 0;
    element.onmouseenter = element.onfocus = () => announce("mark-source", { places: notice.places, reveal: true });
    element.onmouseleave = element.onblur = () => announce("mark-source", { places: [] });
  }
  return element;
}

export default function draw({ parentElement, data, setTriggerValue }) {
  const list = mountOnce(parentElement, () => parentElement.appendChild(make("div", "tl-notices")));
  list.choose = (label) => setTriggerValue("fix", label);
  const drawn = JSON.stringify(data.notices);
  if (list.drawn === drawn) return;
  list.drawn = drawn;
  list.classList.toggle("tl-empty", data.notices.length === 0);
  list.replaceChildren(...data.notices.map((notice) => drawNotice(notice, (label) => list.choose(label))));
}
