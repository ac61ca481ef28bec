// The browser's end of the live channel. channel.py is the other, and messages.py has the format.

import { CHANNEL_ADDRESS } from "../../constants.js";
import { announce } from "../dom.js";
import { Drafts } from "./drafts.js";
import * as storage from "../state/storage.js";

// Our routes start at _tokenloupe/, and the script is served from _tokenloupe/scripts/<version>/.
const ROOT = new URL("../../", import.meta.url);
const SOCKET = new URL(`../${CHANNEL_ADDRESS}`, ROOT).href.replace(/^http/, "ws");
// This many updates may be under way, so that even fast typing on a slow connection never waits for an answer.
const MAX_UNANSWERED = 24;
const SILENCE_MS = 4000;
const SAVE_DELAY_MS = 400;
const MAX_RETRY_MS = 3000;
const HOLD_MS = 60_000;
const TOO_LARGE = 1009;
const OUR_FAULT = 1011;

class Channel {
  constructor() {
    const kept = storage.load();
    this.states = kept.states;
    this.drafts = new Drafts(kept.boxes);
    this.slots = {};
    this.watchers = new Map();
    // The widgets' values that are still to be sent, and those that were sent and are not yet answered.
    this.values = new Map();
    this.unanswered = [];
    this.number = this.received = this.failures = 0;
    this.isNewAddress = performance.getEntriesByType("navigation")[0]?.type === "navigate";
    addEventListener("pagehide", () => this.save());
    // Reconnect when the network is back, because a socket that lost it can look open for minutes.
    addEventListener("online", () => {
      if (!this.visit || !this.isWaiting) return;
      this.hangUp();
      this.connect();
    });
  }

  // Takes the visit's token from a run. A new token means that the server has forgotten this tab, as after a restart.
  belongTo(visit) {
    if (visit === this.visit) return;
    if (this.visit) this.drafts.startVisit();
    this.visit = visit;
    this.isWelcomed = false;
    this.hangUp();
  }

  connect() {
    if (this.socket) return;
    // The HTML from hosting/opening.py has usually opened the first socket already.
    const early = window.tokenloupeSocket;
    delete window.tokenloupeSocket;
    const socket = (this.socket = early?.readyState <= WebSocket.OPEN ? early : new WebSocket(SOCKET));
    socket.binaryType = "arraybuffer";
    if (socket.readyState === WebSocket.OPEN) this.greet();
    else socket.onopen = () => this.greet();
    socket.onmessage = ({ data }) => this.receive(JSON.parse(new TextDecoder().decode(data)));
    socket.onclose = ({ code }) => {
      this.hangUp();
      this.failures += 1;
      if (code === TOO_LARGE) announce("connection", "too large");
      else if (code === OUR_FAULT) announce("connection", "our fault");
      this.expectReply();
      // After a bug in the server, retry slowly. The same message may meet it again, and each failure is logged.
      const wait = code === OUR_FAULT ? MAX_RETRY_MS : Math.min(100 * 2 ** this.failures, MAX_RETRY_MS);
      this.retry = setTimeout(() => this.connect(), wait);
    };
  }

  hangUp() {
    clearTimeout(this.retry);
    if (this.socket) Object.assign(this.socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.socket = null;
    this.isOpen = false;
  }

  // Tells whether this tab has saved choices that it has yet to send to the server.
  get hasToHandBack() {
    return !this.isWelcomed && Object.values(this.states).some((state) => Object.keys(state).length);
  }

  greet() {
    const { boxes, revisions } = this.drafts.greet();
    const handsBack = this.hasToHandBack || (!this.isWelcomed && Object.keys(boxes).length > 0);
    const saved = handsBack ? { version: storage.FORMAT_VERSION, states: this.states, boxes } : null;
    this.socket.send(JSON.stringify({ visit: this.visit, revisions, saved, is_new_address: this.isNewAddress }));
    this.number = this.received = 0;
  }

  // Announces trouble if no reply comes in time, whether the connection has closed or only stalled.
  expectReply() {
    this.silence ??= setTimeout(() => announce("connection", "silent"), SILENCE_MS);
  }

  receive(reply) {
    clearTimeout(this.silence);
    this.silence = null;
    if (!this.isOpen) {
      // A new connection sends every slot again, so one that it does not name is empty.
      reply.slots = { ...Object.fromEntries(Object.keys(this.slots).map((slot) => [slot, null])), ...reply.slots };
      this.sendValuesAgain();
      Object.assign(this, { isOpen: true, isWelcomed: true, isNewAddress: false, failures: 0 });
    }
    this.received = reply.received;
    this.unanswered = this.unanswered.filter(({ number }) => number > this.received);
    for (const [key, write] of Object.entries(reply.boxes)) this.drafts.receive(key, write);
    for (const key of reply.refused) this.drafts.refuse(key);
    if (reply.saved) this.states = reply.saved;
    if (reply.saved || Object.keys(reply.boxes).length) this.saveSoon();
    Object.assign(this.slots, reply.slots);
    // Drawing a panel can add watchers, which draw as they are added. Tell only the earlier ones, so none draws twice.
    const watchers = new Map(this.watchers);
    for (const [slot, data] of Object.entries(reply.slots)) {
      if (watchers.get(slot) === this.watchers.get(slot)) watchers.get(slot)?.(data);
      if (!data) delete this.slots[slot];
    }
    this.send();
    if (this.isWaiting) this.expectReply();
    const download = reply.download && new URL(`download/${this.visit}/${reply.download}`, ROOT).href;
    announce("reply", { ...reply, download });
  }

  // A value that got no answer may have been lost. A server that still knows this tab may have had a click already.
  sendValuesAgain() {
    const lost = this.unanswered.filter(({ value }) => !value.is_trigger || !this.isWelcomed);
    this.values = new Map([...lost.map(({ key, value }) => [key, value]), ...this.values]);
    this.unanswered = [];
    this.held = new WeakSet(this.values.values());
    this.holdsUntil = performance.now() + HOLD_MS;
  }

  // Takes the values to send. After a restart, the server knows no widget until it has drawn the page again, so a value
  // from before then waits for its widget.
  takeValues() {
    const waits = (value) => this.held.has(value) && !this.slots[value.slot] && performance.now() < this.holdsUntil;
    const taken = [...this.values].filter(([, value]) => !waits(value));
    for (const [key] of taken) this.values.delete(key);
    return taken;
  }

  get isWaiting() {
    return !this.isOpen || this.received < this.number;
  }

  type(key, text) {
    this.drafts.type(key, text);
    this.send();
    this.saveSoon();
  }

  setValue(value) {
    this.values.set(`${value.slot}/${value.name}`, value);
    this.send();
  }

  follow(link) {
    this.link = link;
    this.send();
  }

  undo() {
    this.undoes = true;
    this.send();
  }

  // Sends all that has changed as one update. If it cannot be sent now, the changes go with the next update.
  send() {
    if (!this.isOpen || this.number - this.received >= MAX_UNANSWERED) return;
    const edits = this.drafts.takeEdits();
    const values = this.takeValues();
    const update = { edits, values: values.map(([, value]) => value), link: this.link, undo: this.undoes };
    if (!edits.length && !update.values.length && !update.link && !update.undo) return;
    this.socket.send(JSON.stringify({ number: (this.number += 1), ...update }));
    this.unanswered.push(...values.map(([key, value]) => ({ key, value, number: this.number })));
    this.link = this.undoes = undefined;
    this.expectReply();
  }

  watchSlot(slot, watcher) {
    this.watchers.set(slot, watcher);
    watcher(this.slots[slot]);
    return () => this.watchers.get(slot) === watcher && this.watchers.delete(slot);
  }

  saveSoon() {
    clearTimeout(this.saving);
    this.saving = setTimeout(() => this.save(), SAVE_DELAY_MS);
  }

  save() {
    if (!this.isOver) announce("saved", storage.save(this.states, this.drafts.changed()));
  }

  startOver() {
    this.isOver = true;
    storage.save({}, {});
    location.replace(location.pathname);
  }
}

export const channel = new Channel();
