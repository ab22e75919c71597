/** @import { Socket } from "../api.js" */
/** @import { FromGateway } from "./messages.js" */
import { ZonedError } from "../error.js";
import { UTF8 } from "./messages.js";

/**
 * @typedef {object} Owner
 * @property {{ receivedBytes: number, sentBytes: number }} traffic
 * @property {(message: FromGateway) => void} take What it throws is the server's fault.
 * @property {(rttMs: number) => void} timed
 * @property {(error: ZonedError) => void} lost The last call.
 */

const ACK_EVERY_MS = 200;
const PING_EVERY_MS = 2000;
const SILENCE_MS = 10_000;
const CLOSE_TIMEOUT_MS = 2000;

/** One socket, with the acknowledgements and pings that keep it alive. */
export class Connection {
  #socket;
  #owner;
  /** @type {"opening" | "open" | "closed"} */
  #state = "opening";
  /** @type {Promise<void>} */
  #closed;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #heardAtMs = performance.now();
  /** @type {{ tick?: number, sentAtMs: number }} */
  #ack = { sentAtMs: -Infinity };
  #ping = { number: 0, sentAtMs: -Infinity };

  /**
   * @param {Socket} socket
   * @param {object} hello
   * @param {Owner} owner
   */
  constructor(socket, hello, owner) {
    this.#socket = socket;
    this.#owner = owner;
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => {
      if (this.#state === "closed") return;
      this.#state = "open";
      this.send(hello);
      this.#keepAlive();
    });
    socket.addEventListener("message", ({ data }) => this.#receive(data));
    this.#closed = new Promise((resolve) => {
      const ended = () => {
        const fault = this.#state === "open" ? "was lost" : "could not be made";
        this.#fail(new ZonedError("disconnected", `the connection to the gateway ${fault}`));
        resolve();
      };
      socket.addEventListener("close", ended);
      socket.addEventListener("error", ended);
    });
    this.#keepAlive();
  }

  /** @param {object} message */
  send(message) {
    if (this.#state !== "open") return;
    const text = JSON.stringify(message);
    this.#owner.traffic.sentBytes += UTF8.encode(text).length;
    this.#socket.send(text);
  }

  /** @param {number | undefined} tick The latest applied, or none to stop acknowledging. */
  acknowledge(tick) {
    this.#ack.tick = tick;
  }

  async close() {
    this.#shut();
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, CLOSE_TIMEOUT_MS);
      this.#closed.then(() => resolve(clearTimeout(timer)));
    });
  }

  #shut() {
    if (this.#state === "closed") return false;
    this.#state = "closed";
    clearTimeout(this.#timer);
    this.#socket.close();
    return true;
  }

  /** @param {ZonedError} error */
  #fail(error) {
    if (this.#shut()) this.#owner.lost(error);
  }

  /** @param {unknown} data */
  #receive(data) {
    if (this.#state !== "open") return;
    this.#heardAtMs = performance.now();
    try {
      const isText = typeof data === "string";
      const bytes = isText ? UTF8.encode(data) : new Uint8Array(/** @type {ArrayBuffer} */ (data));
      this.#owner.traffic.receivedBytes += bytes.length;
      this.#take(isText ? JSON.parse(data) : { frame: bytes });
    } catch (error) {
      const fault = error instanceof Error ? error.message : error;
      this.#fail(new ZonedError("protocol_error", `the server broke the protocol: ${fault}`));
    }
    this.#keepAlive();
  }

  /** @param {FromGateway} message */
  #take(message) {
    if (message.closed) {
      const { reason = "", message: text = "" } = message.closed;
      this.#fail(new ZonedError(reason, text || "the server closed the session"));
    } else if (!message.pong) {
      this.#owner.take(message);
    } else if (message.pong.number === this.#ping.number) {
      this.#owner.timed(this.#heardAtMs - this.#ping.sentAtMs);
    }
  }

  /**
   * Runs after every message as well as on its timer, because a hidden browser tab may hold a timer
   * that another timer has set for a minute.
   */
  #keepAlive() {
    if (this.#state === "closed") return;
    const nowMs = performance.now();
    let dueMs = this.#heardAtMs + SILENCE_MS;
    if (nowMs >= dueMs) {
      this.#fail(new ZonedError("disconnected", "the gateway has been silent for 10 seconds"));
      return;
    }
    if (this.#state === "open")
      dueMs = Math.min(dueMs, this.#sendAck(nowMs), this.#sendPing(nowMs));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#keepAlive(), dueMs - nowMs);
  }

  /**
   * @param {number} nowMs
   * @returns {number} When to call again.
   */
  #sendAck(nowMs) {
    const { tick, sentAtMs } = this.#ack;
    if (tick === undefined) return Infinity;
    if (nowMs < sentAtMs + ACK_EVERY_MS) return sentAtMs + ACK_EVERY_MS;
    this.send({ ack: { tick } });
    this.#ack = { sentAtMs: nowMs };
    return Infinity;
  }

  /**
   * @param {number} nowMs
   * @returns {number} When to call again.
   */
  #sendPing(nowMs) {
    if (nowMs >= this.#ping.sentAtMs + PING_EVERY_MS) {
      this.#ping = { number: this.#ping.number + 1, sentAtMs: nowMs };
      this.send({ ping: { number: this.#ping.number } });
    }
    return this.#ping.sentAtMs + PING_EVERY_MS;
  }
}
