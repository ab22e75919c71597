/** Holds at least two heartbeats, and lets a route that has grown slower show. */
const OFFSET_WINDOW_MS = 5000;
const RTT_SAMPLES = 5;

/** Relates the server's clock to the local one. */
export class Clock {
  /** @type {{ localMs: number, offsetMs: number }[]} Rising in both, so the first is the least. */
  #arrivals = [];
  /** @type {number[]} */
  #rtts = [];

  get roundTripMs() {
    return this.#rtts.length > 0 ? Math.min(...this.#rtts) : undefined;
  }

  /**
   * @param {number} localMs
   * @param {number} tickTimeMs
   * @param {boolean} isReset Another node has another clock.
   */
  noteFrame(localMs, tickTimeMs, isReset) {
    const offsetMs = localMs - tickTimeMs;
    const kept = this.#arrivals.filter(
      (it) => !isReset && it.offsetMs < offsetMs && it.localMs > localMs - OFFSET_WINDOW_MS,
    );
    this.#arrivals = [...kept, { localMs, offsetMs }];
  }

  /** @param {number} rttMs */
  noteRoundTrip(rttMs) {
    this.#rtts = [...this.#rtts, rttMs].slice(-RTT_SAMPLES);
  }

  /**
   * The server's time up to which all news has arrived.
   * @param {number} localMs
   */
  viewMs(localMs) {
    if (this.#arrivals.length === 0) throw new Error("no frame has come: await connect() first");
    return localMs - this.#arrivals[0].offsetMs;
  }

  /** @param {number} localMs */
  serverMs(localMs) {
    return this.viewMs(localMs) + (this.roundTripMs ?? 0) / 2;
  }
}
