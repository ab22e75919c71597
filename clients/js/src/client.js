// Documented in api.d.ts.

/** @import { Credential, Events, Intent, Options, Payload } from "./api.js" */
import { Emitter } from "./emitter.js";
import { ZonedError } from "./error.js";
import { checkedIntent, checkedName, toBase64 } from "./session/messages.js";
import { Session } from "./session/session.js";

const RESUME_MS = 30_000;
/** The events after which `waitUntil` tests its condition. */
const CHANGES = /** @type {const} */ (["frame", "status", "bound", "changed", "unbound", "items"]);

export class Client {
  #events = new Emitter();
  #session;
  #view;

  /**
   * @param {string | URL} url
   * @param {Credential} credential
   * @param {Options} [options]
   */
  constructor(url, credential, options = {}) {
    const urls = String(url).split(/,(?=\w+:\/\/)/);
    const addresses = urls.map((it) => it.replace(/^http/i, "ws").replace(/#.*/, ""));
    if (!addresses.every((it) => /^wss?:\/\//i.test(it) && URL.canParse(it))) {
      throw new TypeError(`expected a URL such as ws://127.0.0.1:7700, found ${url}`);
    }
    const { token, name } = Object(credential);
    if (typeof (token ?? name) !== "string")
      throw new TypeError("a credential is {token} or {name}");
    const who = typeof token === "string" ? { token } : { name };
    const settings = {
      resumeMs: options.resumeMs ?? RESUME_MS,
      documents: options.documents ?? new Map(),
      openSocket: options.openSocket ?? openSocket,
    };
    this.#session = new Session(addresses, who, settings, this.#events);
    this.#view = this.#session.view;
  }

  async connect() {
    this.#session.start();
    await this.waitUntil(() => true);
    return this;
  }

  /** @param {string} token */
  renewToken(token) {
    if (typeof token !== "string") throw new TypeError("a token is a string");
    this.#session.credential = { token };
  }

  leave() {
    return this.#session.leave();
  }

  /**
   * @template {keyof Events} K
   * @param {K} name
   * @param {(...args: Events[K]) => void} listener
   */
  on(name, listener) {
    return this.#events.on(name, listener);
  }

  /**
   * @param {(client: this) => unknown} condition
   * @returns {Promise<void>}
   */
  waitUntil(condition) {
    return new Promise((resolve, reject) => {
      const test = () => {
        try {
          if (this.ending) throw this.ending;
          if (this.status !== "playing" || !condition(this)) return;
          resolve();
        } catch (error) {
          reject(error);
        }
        for (const stop of stops) stop();
      };
      const stops = CHANGES.map((name) => this.on(name, test));
      test();
    });
  }

  get status() {
    return this.#session.status;
  }

  get ending() {
    return this.#session.ending;
  }

  get roundTripMs() {
    return this.#view.clock.roundTripMs;
  }

  get traffic() {
    return { ...this.#session.traffic };
  }

  get replica() {
    return this.#view.replica;
  }

  get objects() {
    return this.#view.objects.bound;
  }

  get binding() {
    const bound = [...this.objects.values()];
    return { bound: bound.length, resolved: bound.filter((it) => it.isResolved).length };
  }

  nowMs() {
    return this.#view.clock.serverMs(performance.now());
  }

  position() {
    return this.#view.extrapolated(this.replica.avatar, performance.now());
  }

  /** @param {string} name */
  positionOf(name) {
    const found = this.replica.others.find((it) => it.fields.name === name);
    return found && this.#view.extrapolated(found, performance.now());
  }

  predictedPosition() {
    return this.#view.drawn(this.replica.avatar, performance.now());
  }

  /** @param {number} entity */
  drawnPosition(entity) {
    const found = this.replica.entities.get(entity);
    return found && this.#view.drawn(found, performance.now());
  }

  /** @param {string} placement */
  distanceTo(placement) {
    return this.#view.distanceTo(placement, performance.now());
  }

  /** @param {Intent} intent */
  steer(intent) {
    return this.#session.outbox.steer(checkedIntent(intent), this.replica.zone.name);
  }

  /**
   * @param {string} placement
   * @param {Payload} [payload]
   */
  async interact(placement, verb = "", payload = "") {
    const interact = {
      placement: checkedName("placement", placement),
      verb: checkedName("verb", verb),
      payload: toBase64(payload),
    };
    const { interacted } = await this.#request({ interact });
    if (!interacted) throw misfit();
    const { state = "", value = 0, revision = "0" } = interacted;
    return { state, value, revision: BigInt(revision) };
  }

  /** @param {string} [zone] */
  async reset(zone) {
    const action = zone ? { resetZone: { zone: checkedName("zone", zone) } } : { reset: {} };
    const { reset } = await this.#request(action);
    if (reset === undefined) throw misfit();
    return reset;
  }

  /**
   * @param {string} kind
   * @param {Payload} [payload]
   */
  sendMessage(kind, payload = "") {
    if (this.ending) throw this.ending;
    this.#session.outbox.message({ kind: checkedName("kind", kind), payload: toBase64(payload) });
  }

  /** @param {object} action */
  #request(action) {
    if (this.ending) throw this.ending;
    return this.#session.outbox.request({ ...action, zone: this.replica.zone.name });
  }
}

/** @param {string} url */
function openSocket(url) {
  if (typeof WebSocket === "function") return new WebSocket(url);
  throw new TypeError("there is no WebSocket here: use Node 22 or later, or pass openSocket");
}

function misfit() {
  return new ZonedError("protocol_error", "a reply does not fit its request");
}
