/** @import { Client } from "../src/api.js" */
import { slab } from "./art/paint.js";
import { byId, penOf } from "./dom.js";

const SAMPLE_MS = 500;
const BARS = 40;
/** A figure is the mean of this many samples, which is two seconds. */
const MEAN_OF = 4;
/** The graph's least full scale, so that heartbeats look as small as they are. */
const MIN_PEAK = 200;

/** The round trip and the bytes a second, with a graph of those received. */
export class Meter {
  #client;
  /** @type {{ received: number, sent: number }[]} */
  #rates = [];
  /** @type {(Client["traffic"] & { atMs: number }) | undefined} */
  #last;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  update() {
    const [last, now] = [this.#last, { ...this.#client.traffic, atMs: performance.now() }];
    if (last && now.atMs - last.atMs < SAMPLE_MS) return;
    this.#last = now;
    if (last) {
      const seconds = (now.atMs - last.atMs) / 1000;
      const received = (now.receivedBytes - last.receivedBytes) / seconds;
      const sent = (now.sentBytes - last.sentBytes) / seconds;
      this.#rates = [...this.#rates, { received, sent }].slice(-BARS);
    }

    const recent = this.#rates.slice(-MEAN_OF);
    for (const way of /** @type {const} */ (["received", "sent"])) {
      const mean = recent.reduce((sum, it) => sum + it[way] / recent.length, 0);
      byId(way).textContent = Math.round(mean).toLocaleString("en");
    }
    byId("rtt").textContent = this.#client.roundTripMs?.toFixed(0) ?? "–";
    this.#drawGraph();
  }

  #drawGraph() {
    const pen = penOf(byId("graph"));
    const { width, height } = pen.canvas;
    const peak = Math.max(MIN_PEAK, ...this.#rates.map((it) => it.received));
    pen.clearRect(0, 0, width, height);
    for (let bar = 0; bar < BARS; bar++) {
      const rate = this.#rates.at(bar - BARS)?.received ?? 0;
      const tall = 4 + ((height - 4) * rate) / peak;
      slab(
        pen,
        rate > 0 ? "#5eead4" : "#ffffff1f",
        (bar * width) / BARS,
        height - tall,
        8,
        tall,
        2,
      );
    }
  }
}
