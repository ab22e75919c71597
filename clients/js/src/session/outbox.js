/** @import { Intent } from "../api.js" */
/** @import { Steer } from "../view/prediction.js" */
/** @import { Reply } from "./messages.js" */
import { ZonedError } from "../error.js";

/**
 * @typedef {object} Call
 * @property {object} request Without its number.
 * @property {(reply: Reply) => void} resolve
 * @property {(error: ZonedError) => void} reject
 */

/** As many as a gateway accepts. Further calls wait their turn. */
const MAX_UNANSWERED = 16;
const MAX_HELD_MESSAGES = 64;
/** A mouse reports faster than a gateway allows, so steers within this are merged. */
const STEER_EVERY_MS = 10;
/**
 * After this many steers without a frame, the network may be holding them. They would then reach
 * the gateway all at once, which takes a burst of 500 by default.
 */
const MAX_UNHEARD_STEERS = 200;
/** The interval from then on. It adds at most 100 steers before a silent connection is given up. */
const STALLED_STEER_EVERY_MS = 100;
const OUTCOME_UNKNOWN = "outcome_unknown";

/** What the player says, kept through pauses and lost connections. */
export class Outbox {
  /** @type {((message: object) => void) | undefined} Set while the player is in a zone. */
  #send;
  #steered;
  /** @type {Steer} */
  #steer = { number: 0, intent: null, zone: "" };
  #sentSteer = { number: 0, atMs: -Infinity };
  #steersSinceFrame = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #steerTimer;
  /** @type {object[]} */
  #messages = [];
  /** @type {Call[]} */
  #waiting = [];
  /** @type {Map<number, Call>} */
  #unanswered = new Map();
  #lastRequest = 0;
  /** @type {string | undefined} The latest request, if it was answered with `outcome_unknown`. */
  #inDoubt;

  /** @param {(steer: Steer) => void} steered Told of each steer as it is sent. */
  constructor(steered) {
    this.#steered = steered;
  }

  /**
   * Call it after each reset frame.
   * @param {(message: object) => void} send
   * @param {boolean} isNewConnection On an old one, the gateway sends requests again by itself.
   */
  open(send, isNewConnection) {
    this.#send = send;
    if (this.#steer.number > 0) this.#sendSteer();
    for (const [number, { request }] of isNewConnection ? this.#unanswered : []) {
      send({ request: { number, ...request } });
    }
    this.#sendWaiting();
    for (const game of this.#messages.splice(0)) send({ game });
  }

  noteFrame() {
    this.#steersSinceFrame = 0;
  }

  /** Sends at once a steer that is waiting to be merged. */
  flushSteer() {
    if (this.#sentSteer.number !== this.#steer.number) this.#sendSteer();
  }

  hold() {
    this.#send = undefined;
    clearTimeout(this.#steerTimer);
  }

  /** @param {ZonedError} ending */
  end(ending) {
    this.hold();
    for (const call of this.#unanswered.values()) {
      call.reject(new ZonedError(OUTCOME_UNKNOWN, `no answer came before: ${ending.message}`));
    }
    this.#unanswered.clear();
    for (const call of this.#waiting.splice(0)) call.reject(ending);
  }

  /**
   * @param {Intent} intent
   * @param {string} zone
   */
  steer(intent, zone) {
    // A report or a target may be meant again, after the server has moved the player.
    const isLasting = intent === null || "direction" in intent;
    if (isLasting && JSON.stringify(intent) === JSON.stringify(this.#steer.intent)) {
      return this.#steer.number;
    }
    this.#steer = {
      number: (this.#steer.number % (2 ** 32 - 1)) + 1,
      intent,
      zone: isLasting ? "" : zone,
    };
    clearTimeout(this.#steerTimer);
    const isStalled = this.#steersSinceFrame >= MAX_UNHEARD_STEERS;
    const everyMs = isStalled ? STALLED_STEER_EVERY_MS : STEER_EVERY_MS;
    const waitMs = this.#sentSteer.atMs + everyMs - performance.now();
    if (waitMs <= 0) this.#sendSteer();
    else this.#steerTimer = setTimeout(() => this.#sendSteer(), waitMs);
    return this.#steer.number;
  }

  /** @param {object} game */
  message(game) {
    if (this.#send) {
      this.flushSteer();
      this.#send({ game });
    } else if (this.#messages.length < MAX_HELD_MESSAGES) {
      this.#messages.push(game);
    } else {
      throw new ZonedError("rate_limited", `${MAX_HELD_MESSAGES} messages are waiting for a zone`);
    }
  }

  /**
   * @param {object} request
   * @returns {Promise<Reply>}
   */
  request(request) {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ request, resolve, reject });
      this.#sendWaiting();
    });
  }

  /** @param {Reply} reply */
  answer(reply) {
    const { number = 0, refused } = reply;
    const call = this.#unanswered.get(number);
    if (!call) return;
    this.#unanswered.delete(number);
    if (refused === OUTCOME_UNKNOWN && number === this.#lastRequest) {
      this.#inDoubt = JSON.stringify(call.request);
    }
    if (refused === undefined) call.resolve(reply);
    else call.reject(new ZonedError(refused));
    this.#sendWaiting();
  }

  #sendSteer() {
    clearTimeout(this.#steerTimer);
    if (!this.#send) return;
    const { number, intent, zone } = this.#steer;
    this.#send({ steer: { number, ...intent, ...(zone && { zone }) } });
    this.#sentSteer = { number, atMs: performance.now() };
    this.#steersSinceFrame++;
    this.#steered(this.#steer);
  }

  /** A repeat of the request in doubt keeps its number, and so settles it. */
  #sendWaiting() {
    while (this.#send && this.#unanswered.size < MAX_UNANSWERED) {
      const call = this.#waiting.shift();
      if (!call) return;
      // It must not overtake a report that brings the player into reach.
      this.flushSteer();
      if (JSON.stringify(call.request) !== this.#inDoubt) this.#lastRequest++;
      this.#inDoubt = undefined;
      this.#unanswered.set(this.#lastRequest, call);
      this.#send({ request: { number: this.#lastRequest, ...call.request } });
    }
  }
}
