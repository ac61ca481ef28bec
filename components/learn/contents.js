import { mainArea } from "../shell/internals.js";

// Streamlit keeps the scroll position between runs, which would open the next lesson at its end.
export default function ({ data, parentElement }) {
  if (!parentElement.querySelector(".tl-empty")) {
    parentElement.append(Object.assign(document.createElement("span"), { className: "tl-empty" }));
  }
  // Python could only add an entry to the history, which would trap the Back button.
  const address = new URL(location.href);
  if (address.pathname.endsWith("/learn") && !address.searchParams.has("lesson")) {
    address.searchParams.set("lesson", data.lesson);
    history.replaceState(history.state, "", address);
  }
  const main = mainArea();
  if (main && main.dataset.lesson !== data.lesson) {
    main.dataset.lesson = data.lesson;
    main.scrollTo(0, 0);
  }
}
