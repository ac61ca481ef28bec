// The browser's copy of each box's text, called a draft. Drafts are kept apart from the boxes on the screen, so that
// they survive a change of page or a restart of the server. state/boxes.py has the server's copy.

import { describeEdit } from "./text_edit.js";

export const MAX_SENT_CHARACTERS = 2_000_000;

export class Drafts {
  // A draft's `revision` counts Python's writes, and is null until this visit's server has said what it is.
  // `sent` is the text that the server will have once all edits have arrived, or null if that is not known.
  constructor(texts = {}) {
    const draft = (text) => ({ text, revision: null, sent: null, isChanged: true });
    this.drafts = new Map(Object.entries(texts).map(([key, text]) => [key, draft(text)]));
  }

  text(key) {
    return this.drafts.get(key)?.text;
  }

  type(key, text) {
    Object.assign(this.drafts.get(key), { text, isChanged: true });
  }

  // Takes the text that a Streamlit run drew in a box, unless the box has a saved draft that the server has yet to get.
  offer(key, revision, text) {
    if (this.drafts.get(key)?.revision !== null && text !== null) this.receive(key, { revision, text });
  }

  // Takes a text that Python wrote. A null text means that the server has accepted the saved draft as it is.
  receive(key, { revision, text }) {
    const draft = this.drafts.get(key);
    if (draft && draft.revision !== null && draft.revision >= revision) return;
    if (text === null) return void (draft.revision = revision);
    this.drafts.set(key, { text, revision, sent: text, isChanged: revision > 0 });
  }

  // Returns the texts that are worth saving: those that a new visit would not start with.
  changed() {
    const changed = [...this.drafts].filter(([, draft]) => draft.isChanged);
    return Object.fromEntries(changed.map(([key, draft]) => [key, draft.text]));
  }

  // Prepares for a server that has forgotten this tab. Changed drafts will be sent again, and the others are dropped.
  startVisit() {
    for (const [key, draft] of this.drafts) {
      if (draft.isChanged) draft.revision = null;
      else this.drafts.delete(key);
    }
  }

  // Returns what a new connection starts with: the texts that the server lacks, and the revisions of the others.
  greet() {
    const [boxes, revisions] = [{}, {}];
    for (const [key, draft] of this.drafts) {
      if (draft.revision === null) boxes[key] = draft.sent = sendable(draft.text);
      else {
        revisions[key] = draft.revision;
        if (draft.isTyped) draft.sent = null; // The last edits may have been lost on the way.
      }
    }
    return { boxes, revisions };
  }

  // Notes that the server refused this box's text, so that the next edit carries the whole text.
  refuse(key) {
    const draft = this.drafts.get(key);
    if (draft) draft.isRefused = true;
  }

  takeEdits() {
    const edits = [];
    for (const [box, draft] of this.drafts) {
      const text = sendable(draft.text);
      if (draft.revision === null || text === draft.sent) continue;
      edits.push({ box, revision: draft.revision, ...describeEdit(draft.isRefused ? null : draft.sent, text) });
      Object.assign(draft, { sent: text, isTyped: true, isRefused: false });
    }
    return edits;
  }
}

function sendable(text) {
  return text.length > MAX_SENT_CHARACTERS ? text.slice(0, MAX_SENT_CHARACTERS).toWellFormed() : text;
}
