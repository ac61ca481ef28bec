import { announce, make, mountOnce, sentence } from "../../shell/dom.js";
import { mainArea } from "../../shell/internals.js";

function drawNotice(notice, choose) {
  const headline = make("strong", "", ...sentence(notice.headline));
  const body = make("div", "tl-notice-body", headline, ...sentence(` ${notice.detail}`));
  if (notice.badges.length) {
    const badges = notice.badges.map(({ name, note }) =>
      make("span", "tl-badge", name, make("em", "", note && ` ${note}`)),
    );
    body.append(make("div", "tl-badges", ...badges));
  }
  const buttons = notice.fixes.map((label, index) =>
    Object.assign(make("button", "tl-link", label), { onclick: () => choose(notice.fixKeys[index]) }),
  );
  const element = make("div", `tl-notice tl-${notice.tone}`, body, make("div", "tl-fixes", ...buttons));
  // A finding comes and goes with the keys, so only a failure interrupts a screen reader.
  element.role = notice.tone === "error" && !notice.code ? "alert" : "note";
  if (notice.code) Object.assign(element.dataset, { finding: notice.code, severity: notice.tone });
  if (notice.places.length) {
    element.tabIndex = 0;
    element.onmouseenter = element.onfocus = () => announce("mark-source", { places: notice.places, reveal: true });
    element.onmouseleave = element.onblur = () => announce("mark-source", { places: [] });
  }
  return element;
}

// Notes are worth knowing but call for nothing, so they stay folded under one line.
function drawNotes(notes, list, choose) {
  const count = notes.length === 1 ? "1 note" : `${notes.length} notes`;
  const first = notes[0].headline.replace(/[.:]?$/, notes.length > 1 ? ", …" : ".");
  const summary = make("summary", "", count, make("span", "", ...sentence(`: ${first}`)));
  const details = make("details", "tl-notes", summary, ...notes.map((note) => drawNotice(note, choose)));
  return Object.assign(details, { open: list.isOpen, ontoggle: () => (list.isOpen = details.open) });
}

// Stands at the bottom of the screen while the gravest notice lies below it, and leads there.
function signFromBelow(list, notices) {
  const tone = ["error", "warning"].find((grave) => notices.some((notice) => notice.tone === grave));
  if (!tone) return;
  const [first, ...others] = notices.filter((notice) => notice.tone === tone);
  const element = list.querySelector(`.tl-${tone}`);
  const count = make("strong", "", others.length ? `↓ ${others.length + 1} ${tone}s: ` : `↓ 1 ${tone}: `);
  const sign = make("button", `tl-notice tl-${tone} tl-below`, count, ...sentence(first.headline));
  Object.assign(sign, { hidden: !list.isBelow, onclick: () => element.scrollIntoView({ block: "center" }) });
  list.append(sign);
  // The watched area reaches far above the screen, so that a jump past the notice counts as reaching it.
  // It ends short of the bottom, which leaves a notice that only peeps over the edge to the sign.
  list.watcher = new IntersectionObserver(
    (entries) => {
      const { isIntersecting, boundingClientRect } = entries.at(-1);
      list.isBelow = !isIntersecting && boundingClientRect.top > 0;
      sign.hidden = !list.isBelow;
    },
    { root: mainArea(), rootMargin: "1000000px 0px -30px 0px" },
  );
  list.watcher.observe(element);
}

export default function ({ parentElement, data, setTriggerValue }) {
  const list = mountOnce(parentElement, () => parentElement.appendChild(make("div", "tl-notices")));
  list.choose = (key) => setTriggerValue("fix", key);
  const drawn = JSON.stringify(data.notices);
  if (list.drawn === drawn) return;
  list.drawn = drawn;
  const choose = (key) => list.choose(key);
  const notes = data.notices.filter((notice) => notice.tone === "note");
  list.classList.toggle("tl-empty", data.notices.length === 0);
  list.replaceChildren(
    ...data.notices.filter((notice) => notice.tone !== "note").map((notice) => drawNotice(notice, choose)),
    ...(notes.length ? [drawNotes(notes, list, choose)] : []),
  );
  list.watcher?.disconnect();
  if (data.signalsFromBelow) signFromBelow(list, data.notices);
}
