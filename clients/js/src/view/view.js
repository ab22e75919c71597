/** @import { Entity, Vec3 } from "../api.js" */
/** @import { Documents } from "../wire/frame.js" */
/** @import { Steer } from "./prediction.js" */
import { Replica } from "../wire/replica.js";
import { Clock } from "./clock.js";
import { centreOf, isObject, Objects } from "./objects.js";
import { Prediction } from "./prediction.js";
import { separation, shapeOf } from "./shapes.js";

const FADE_MS = 100;
/** A correction that top speed could not cover in this long is a teleport. */
const TELEPORT_S = 0.25;

/** The replica, and all that a client works out from it. It is told the local time. */
export class View {
  replica = new Replica();
  clock = new Clock();
  objects = new Objects();
  #prediction = new Prediction();
  /** @type {Map<number, Vec3 & { sinceMs: number }>} Where each was shown, less where it is. */
  #corrections = new Map();
  /** @type {number | undefined} */
  #pausedAtMs;

  /**
   * @param {Uint8Array} bytes
   * @param {Documents} documents
   * @param {number} localMs
   */
  apply(bytes, documents, localMs) {
    const shown = this.#movers(localMs);
    const changes = this.replica.apply(bytes, documents);
    if (changes.isReset) this.#pausedAtMs = undefined;
    this.clock.noteFrame(localMs, this.replica.timeMs, changes.isReset);
    this.#prediction.noteFrame(this.replica, changes.isReset);
    const nowMs = this.clock.serverMs(localMs);
    const bindings = this.objects.follow(changes, this.replica.content, nowMs);
    for (const { id } of changes.left) shown.delete(id);
    this.#fadeFrom(shown, localMs);
    return { ...changes, bindings };
  }

  /**
   * @param {Uint8Array} bytes
   * @param {number} localMs
   */
  applyPatch(bytes, localMs) {
    const changes = this.replica.applyPatch(bytes);
    return this.objects.follow(changes, this.replica.content, this.clock.serverMs(localMs));
  }

  /**
   * @param {number} rttMs
   * @param {number} localMs
   */
  noteRoundTrip(rttMs, localMs) {
    const shown = this.#movers(localMs);
    this.clock.noteRoundTrip(rttMs);
    this.#fadeFrom(shown, localMs);
  }

  /**
   * @param {Steer} steer
   * @param {number} localMs When it was sent.
   */
  noteSteer(steer, localMs) {
    this.#prediction.noteSteer(steer, this.#tick(localMs, this.clock.roundTripMs));
  }

  /**
   * Stops all that moves, until the next reset frame.
   * @param {number} localMs
   */
  pause(localMs) {
    this.#pausedAtMs ??= localMs;
  }

  /**
   * @param {Entity} entity
   * @param {number} localMs
   */
  extrapolated(entity, localMs) {
    return this.replica.extrapolate(entity, this.#tick(localMs));
  }

  /**
   * @param {Entity} entity
   * @param {number} localMs
   * @returns {Vec3}
   */
  drawn(entity, localMs) {
    if (isObject(entity)) {
      const stampMs = this.objects.bound.get(entity.fields.placement)?.stampMs ?? 0;
      return centreOf(entity, stampMs, this.clock.serverMs(localMs));
    }
    const at = this.#estimate(entity, localMs);
    const correction = this.#corrections.get(entity.id);
    if (!correction) return at;
    const { x, y, z, sinceMs } = correction;
    const rest = Math.max(1 - (localMs - sinceMs) / FADE_MS, 0);
    return { x: at.x + x * rest, y: at.y + y * rest, z: at.z + z * rest };
  }

  /**
   * @param {string} placement
   * @param {number} localMs
   */
  distanceTo(placement, localMs) {
    const object = this.objects.bound.get(placement);
    const entity = object && this.replica.entities.get(object.entity);
    if (!entity) return undefined;
    const [from, to] = [this.replica.avatar, entity].map((it) => this.drawn(it, localMs));
    const across = separation(shapeOf(object.footprint, to), from).distance;
    return Math.hypot(Math.max(across, 0), to.y - from.y);
  }

  /** @param {number} localMs */
  #tick(localMs, aheadMs = 0) {
    const { tick, timeMs, zone } = this.replica;
    return tick + (this.clock.viewMs(this.#pausedAtMs ?? localMs) + aheadMs - timeMs) / zone.tickMs;
  }

  /**
   * @param {Entity} entity
   * @param {number} localMs
   */
  #estimate(entity, localMs) {
    const viewTick = this.#tick(localMs);
    if (entity !== this.replica.avatar) return this.replica.extrapolate(entity, viewTick);
    const inputTick = this.#tick(localMs, this.clock.roundTripMs);
    return this.#prediction.position(
      this.replica,
      this.objects.bound.values(),
      viewTick,
      inputTick,
    );
  }

  /** @param {number} localMs */
  #movers(localMs) {
    const movers = [...this.replica.entities.values()].filter((it) => it.archetype.motion);
    return new Map(movers.map((it) => [it.id, this.drawn(it, localMs)]));
  }

  /**
   * @param {Map<number, Vec3>} shown
   * @param {number} localMs
   */
  #fadeFrom(shown, localMs) {
    this.#corrections.clear();
    for (const [id, was] of shown) {
      const entity = this.replica.entities.get(id);
      if (!entity?.archetype.motion) continue;
      const is = this.#estimate(entity, localMs);
      const [x, y, z] = [was.x - is.x, was.y - is.y, was.z - is.z];
      const size = Math.hypot(x, y, z);
      if (size > 0 && size <= entity.archetype.motion.max_speed * TELEPORT_S) {
        this.#corrections.set(id, { x, y, z, sinceMs: localMs });
      }
    }
  }
}
