import { make } from "../../shell/dom.js";

const TAGS = { removed: "del", dropped: "del", added: "ins" };

export function drawChip({ text, look, under, colour, continues }) {
  const piece = make(TAGS[look] ?? "span", `tl-chip-text tl-look-${look}`, make("bdi", "", text));
  if (colour !== null) piece.style.setProperty("--fill", `var(--tl-colour-${colour})`);
  const chip = under.length ? make("span", "tl-chip", piece, ...under.map((line) => make("small", "", line))) : piece;
  chip.classList.toggle("tl-touches", continues);
  return chip;
}
