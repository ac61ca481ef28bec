// What each box holds. It lives outside the boxes, so that it survives a change of page or a restart of the server.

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

  // What a Streamlit run shows in a box. A draft that waits to be handed back stands.
  offer(key, revision, text) {
    if (this.drafts.get(key)?.revision !== null && text !== null) this.receive(key, { revision, text });
  }

  // Python's write. Without a text, it confirms the one that was handed back.
  receive(key, { revision, text }) {
    const draft = this.drafts.get(key);
    if (draft && draft.revision !== null && draft.revision >= revision) return;
    if (text === null) return void (draft.revision = revision);
    this.drafts.set(key, { text, revision, sent: text, isChanged: revision > 0 });
  }

  // The texts that differ from a new visit's.
  changed() {
    const changed = [...this.drafts].filter(([, draft]) => draft.isChanged);
    return Object.fromEntries(changed.map(([key, draft]) => [key, draft.text]));
  }

  // For a server that knows nothing of them.
  startVisit() {
    for (const [key, draft] of this.drafts) {
      if (draft.isChanged) draft.revision = null;
      else this.drafts.delete(key);
    }
  }

  // The start of a connection: the texts to hand back, and the revisions of the others.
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

  // The server did not take this box's text, so the next edit has to carry all of it.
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
