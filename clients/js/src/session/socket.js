/** @import { Socket } from "../api.js" */

/**
 * @typedef {object} NodePort
 * @property {(type: string, listener: (message: never) => void) => void} on
 * @property {(message: unknown, transfer?: unknown[]) => void} postMessage
 * @property {() => void} close
 * @property {() => void} unref
 *
 * @typedef {object} WorkerThreads The part of `node:worker_threads` that is used here.
 * @property {new (code: string, options: object) => NodePort} Worker
 * @property {new () => { port1: NodePort, port2: NodePort }} MessageChannel
 */

/** Runs in the worker: joins each port that it is given to a socket. */
const RELAY = `
process.getBuiltinModule("node:worker_threads").parentPort.on("message", ({ url, port }) => {
  const socket = new WebSocket(url);
  socket.binaryType = "arraybuffer";
  socket.onopen = socket.onmessage = ({ type, data }) => port.postMessage({ type, data });
  socket.onclose = socket.onerror = () => port.close();
  port.on("message", (text) => (text === null ? socket.close() : socket.send(text)));
});`;

/** @type {NodePort | undefined} */
let worker;

/**
 * @param {string} url
 * @returns {Socket}
 */
export function openSocket(url) {
  if (typeof WebSocket === "function") return new WebSocket(url);
  const threads = Reflect.get(globalThis, "process")?.getBuiltinModule?.("node:worker_threads");
  if (threads) return new RelayedSocket(url, threads);
  throw new TypeError("there is no WebSocket here: use Node 20.16 or later, or pass openSocket");
}

/** Node 20 has a WebSocket only behind a flag, which a worker thread can be given. */
class RelayedSocket {
  binaryType = "arraybuffer";
  #events = new EventTarget();
  #port;

  /**
   * @param {string} url
   * @param {WorkerThreads} threads
   */
  constructor(url, { Worker, MessageChannel }) {
    worker ??= new Worker(RELAY, { eval: true, execArgv: ["--experimental-websocket"] });
    worker.unref();
    const { port1, port2 } = new MessageChannel();
    worker.postMessage({ url, port: port2 }, [port2]);
    port1.on("message", (/** @type {MessageEvent} */ { type, data }) => {
      this.#events.dispatchEvent(new MessageEvent(type, { data }));
    });
    port1.on("close", () => this.#events.dispatchEvent(new Event("close")));
    this.#port = port1;
  }

  /** @type {(type: string, listener: (event: MessageEvent) => void) => void} */
  addEventListener(type, listener) {
    this.#events.addEventListener(type, /** @type {EventListener} */ (listener));
  }

  /** @param {string} text */
  send(text) {
    this.#port.postMessage(text);
  }

  /** A peer that never answers must not keep the process alive. */
  close() {
    this.#port.postMessage(null);
    this.#port.unref();
  }
}
