import { Client } from "../../src/index.js";
import { CONTENT, reset, SCHEMA } from "./frames.js";

/** The far end of a client's sockets, played by a test in virtual time. */
export class Gateway {
  /** One for each attempt to connect. */
  sockets = [];
  nowMs = 0;
  #timers = new Set();

  constructor(t, options = {}, credential = { name: "ann" }) {
    t.mock.method(performance, "now", () => this.nowMs);
    t.mock.method(globalThis, "clearTimeout", (timer) => this.#timers.delete(timer));
    t.mock.method(globalThis, "setTimeout", (run, waitMs) => {
      const timer = { run, dueMs: this.nowMs + Math.max(waitMs, 1) };
      this.#timers.add(timer);
      return timer;
    });
    const openSocket = () => {
      this.sockets.push(new Socket());
      return this.socket;
    };
    this.client = new Client("ws://127.0.0.1:1", credential, { ...options, openSocket });
  }

  /** With a client that is playing. */
  static async joined(t, first = reset(), content = CONTENT) {
    const gateway = new Gateway(t);
    const connected = gateway.client.connect();
    gateway.admit(first, content);
    await connected;
    return gateway;
  }

  get socket() {
    return this.sockets.at(-1);
  }

  get timerCount() {
    return this.#timers.size;
  }

  /** Opens the latest socket, and answers its hello. */
  admit(first = reset(), content = CONTENT) {
    this.socket.dispatchEvent(new Event("open"));
    this.say({ welcome: { protocolVersion: 1, player: "ann", login: "first" } });
    for (const [hash, document] of Object.entries({ schema: SCHEMA, content })) {
      const isKnown = this.heard("hello")[0].knownDocuments.includes(hash);
      if (!isKnown) this.say({ document: { hash, json: JSON.stringify(document) } });
    }
    this.say(first);
  }

  say(message) {
    const data = message instanceof Uint8Array ? message.buffer : JSON.stringify(message);
    this.socket.dispatchEvent(new MessageEvent("message", { data }));
  }

  /** The messages of one kind on the latest socket. */
  heard(kind) {
    return this.socket.sent.filter((it) => kind in it).map((it) => it[kind]);
  }

  drop() {
    this.socket.dispatchEvent(new Event("close"));
  }

  pass(ms) {
    const endMs = this.nowMs + ms;
    for (;;) {
      const [next] = [...this.#timers].sort((a, b) => a.dueMs - b.dueMs);
      if (!next || next.dueMs > endMs) break;
      this.#timers.delete(next);
      this.nowMs = next.dueMs;
      next.run();
    }
    this.nowMs = endMs;
  }
}

class Socket extends EventTarget {
  sent = [];
  isClosed = false;

  send(text) {
    this.sent.push(JSON.parse(text));
  }

  close() {
    this.isClosed = true;
    queueMicrotask(() => this.dispatchEvent(new Event("close")));
  }
}

/** A list that grows by one line for each of these events. */
export function listen(client, ...names) {
  const lines = [];
  for (const name of names) {
    client.on(name, (it) => {
      const detail = it.placement
        ? `${it.placement} ${it.state ?? it.id}`
        : (it.name ?? it.id ?? it);
      lines.push(`${name} ${detail}`);
    });
  }
  return lines;
}
