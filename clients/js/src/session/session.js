/** @import { Credential, Options, Status } from "../api.js" */
/** @import { Emitter } from "../emitter.js" */
/** @import { Rebinding } from "../view/objects.js" */
/** @import { FromGateway } from "./messages.js" */
import { ZonedError } from "../error.js";
import { View } from "../view/view.js";
import { Connection } from "./connection.js";
import { fromBase64, hello } from "./messages.js";
import { Outbox } from "./outbox.js";

const RESUMABLE = ["disconnected", "unavailable", "too_slow"];
const FIRST_RETRY_MS = 200;
const LAST_RETRY_MS = 2000;
/** A longer timeout would overflow, and fire at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

/** One login, through any number of connections. It feeds the view and raises the events. */
export class Session {
  view = new View();
  outbox = new Outbox((steer) => this.view.noteSteer(steer, performance.now()));
  traffic = { receivedBytes: 0, sentBytes: 0 };
  /** @type {Status} */
  status = "connecting";
  /** @type {ZonedError | undefined} */
  ending;
  /** The first is the one in use. */
  #urls;
  #untried;
  /** What the next hello shows. */
  credential;
  #options;
  #events;
  #login = "";
  /** @type {Connection | undefined} */
  #connection;
  #outage = { sinceMs: 0, retryMs: 0 };
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retryTimer;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #respawnTimer;

  /**
   * @param {string[]} urls
   * @param {Credential} credential
   * @param {Required<Options>} options
   * @param {Emitter} events
   */
  constructor(urls, credential, options, events) {
    this.#urls = urls;
    this.#untried = urls.length - 1;
    this.credential = credential;
    this.#options = options;
    this.#events = events;
  }

  start() {
    if (this.status === "connecting" && !this.#connection) this.#connect();
  }

  async leave() {
    this.outbox.flushSteer();
    this.#end(new ZonedError("left", "the player has left"));
    await this.#connection?.close();
  }

  #connect() {
    const { openSocket, documents } = this.#options;
    const greeting = hello(this.credential, this.#login, documents.keys());
    this.#connection = new Connection(openSocket(this.#urls[0]), greeting, {
      traffic: this.traffic,
      take: (message) => this.#take(message),
      timed: (rttMs) => this.view.noteRoundTrip(rttMs, performance.now()),
      lost: (error) => this.#resume(error),
    });
  }

  /** @param {ZonedError} error */
  #resume(error) {
    const nowMs = performance.now();
    if (this.status !== "resuming") this.#outage = { sinceMs: nowMs, retryMs: FIRST_RETRY_MS };
    const { sinceMs, retryMs } = this.#outage;
    const isFirst = this.status === "connecting";
    const mayRetry = isFirst ? this.#untried-- > 0 : nowMs - sinceMs < this.#options.resumeMs;
    if (!mayRetry || !RESUMABLE.includes(error.reason)) {
      this.#end(error);
      return;
    }
    this.#urls.push(...this.#urls.splice(0, 1));
    if (isFirst) {
      this.#connect();
      return;
    }
    this.#outage.retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
    // Spread out, so that a gateway's players do not all come back at once.
    this.#retryTimer = setTimeout(() => this.#connect(), retryMs * (0.5 + Math.random() / 2));
    this.#stop("resuming");
  }

  /** @param {ZonedError} ending */
  #end(ending) {
    if (this.ending) return;
    this.ending = ending;
    clearTimeout(this.#retryTimer);
    clearTimeout(this.#respawnTimer);
    this.outbox.end(ending);
    this.#stop("ended");
  }

  /** @param {Status} status */
  #stop(status) {
    this.view.pause(performance.now());
    this.outbox.hold();
    this.#connection?.acknowledge(undefined);
    if (status === this.status) return;
    this.status = status;
    this.#events.emit("status", status);
  }

  /** @param {FromGateway} message */
  #take({ welcome, document, frame, patch, reply, event, game, items, paused }) {
    if (welcome) this.#login = welcome.login ?? "";
    if (document) this.#options.documents.set(document.hash ?? "", document.json ?? "");
    if (frame) this.#apply(frame);
    if (patch) this.#patch(fromBase64(patch));
    if (items) this.#events.emit("items", this.view.replica.applyItems(items));
    if (reply) this.outbox.answer(reply);
    if (event) this.#events.emit("event", { id: "", ...event });
    if (game) {
      this.#events.emit("message", {
        kind: game.kind ?? "",
        payload: fromBase64(game.payload ?? ""),
      });
    }
    if (paused && this.status === "playing") this.#stop("paused");
  }

  /** @param {Uint8Array} frame */
  #apply(frame) {
    const { view, status: was } = this;
    const { replica } = view;
    const corrected = replica.isEmpty ? 0 : replica.avatar.fields.corrected;
    const { isReset, left, entered, bindings } = view.apply(
      frame,
      (hash) => this.#document(hash),
      performance.now(),
    );
    this.outbox.noteFrame();
    if (isReset) {
      this.status = "playing";
      this.outbox.open((message) => this.#connection?.send(message), was === "resuming");
    }
    if (this.status === "playing") this.#connection?.acknowledge(replica.tick);
    this.#awaitRespawn();

    if (this.status !== was) this.#events.emit("status", this.status);
    this.#announce(bindings.filter((it) => !it.after));
    for (const entity of left) this.#events.emit("left", entity);
    if (isReset) this.#events.emit("zone", replica.zone);
    for (const entity of entered) this.#events.emit("entered", entity);
    this.#announce(bindings.filter((it) => it.after));
    if (!isReset && replica.avatar.fields.corrected !== corrected) {
      this.#events.emit("corrected", replica.extrapolate(replica.avatar, replica.tick));
    }
    this.#events.emit("frame");
  }

  /** @param {Uint8Array} patch */
  #patch(patch) {
    const bindings = this.view.applyPatch(patch, performance.now());
    this.#awaitRespawn();
    this.#announce(bindings);
  }

  /**
   * Moves it to the end, among those that the next hello lists.
   * @param {string} hash
   */
  #document(hash) {
    const { documents } = this.#options;
    const json = documents.get(hash);
    if (json !== undefined && documents.delete(hash)) documents.set(hash, json);
    return json;
  }

  #awaitRespawn() {
    const { clock, objects, replica } = this.view;
    clearTimeout(this.#respawnTimer);
    const waitMs = objects.nextRespawnMs - clock.serverMs(performance.now());
    if (waitMs === Infinity) return;
    const respawn = () => {
      const bindings = objects.respawn(replica.content, clock.serverMs(performance.now()));
      this.#awaitRespawn();
      this.#announce(bindings);
    };
    this.#respawnTimer = setTimeout(respawn, Math.min(Math.max(waitMs, 1), MAX_TIMEOUT_MS));
  }

  /** @param {Rebinding[]} bindings */
  #announce(bindings) {
    for (const { before, after } of bindings) {
      if (before && after) this.#events.emit("changed", after, before);
      else if (after) this.#events.emit("bound", after);
      else if (before) this.#events.emit("unbound", before);
    }
  }
}
