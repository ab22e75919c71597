/** @import { AvatarFields, Entity, PlayerFields, Vec3 } from "../api.js" */
/** @import { Documents, Stamp } from "./frame.js" */
/** @import { ItemsMessage } from "./items.js" */
import { Frame } from "./frame.js";
import { Items } from "./items.js";

/**
 * @typedef {object} Changes What a frame did. A number that was used again is in both lists.
 * @property {boolean} isReset
 * @property {Entity[]} left
 * @property {Entity[]} entered
 * @property {Entity[]} updated
 */

/** What a player sees, as of the last frame. */
export class Replica {
  /** @type {Map<number, Entity>} */
  entities = new Map();
  /** @type {Stamp | undefined} */
  #stamp;
  #items = new Items();

  get #last() {
    if (!this.#stamp) throw new Error("the player is in no zone yet: await connect() first");
    return this.#stamp;
  }

  get isEmpty() {
    return !this.#stamp;
  }

  get zone() {
    return this.#last.header.zone;
  }

  get schema() {
    return this.#last.header.schema;
  }

  get content() {
    return this.#last.header.content;
  }

  get tick() {
    return this.#last.tick;
  }

  /** The last tick's time on the server. */
  get timeMs() {
    return this.#last.timeMs;
  }

  get avatar() {
    return /** @type {Entity<AvatarFields>} */ (this.entities.get(this.#last.header.avatar));
  }

  get others() {
    const { id, archetype } = this.avatar;
    const found = [...this.entities.values()].filter((it) => it.archetype === archetype);
    return /** @type {Entity<PlayerFields>[]} */ (found.filter((it) => it.id !== id));
  }

  get inventory() {
    const { items, counts } = this.avatar.fields;
    return new Map(items.map((item, index) => [item, counts[index] ?? 0n]));
  }

  get items() {
    return this.#items.byId;
  }

  get hasAllItems() {
    return this.#items.isComplete;
  }

  /** @param {ItemsMessage} message */
  applyItems(message) {
    return this.#items.apply(message);
  }

  /**
   * Throws a `RangeError`, and changes nothing, if the frame is damaged.
   * @param {Uint8Array} bytes
   * @param {Documents} documents
   * @returns {Changes}
   */
  apply(bytes, documents) {
    const frame = new Frame(bytes, this.#stamp, this.entities, documents);
    const { header, tick, timeMs } = frame;
    this.#stamp = { header, tick, timeMs };
    return this.#takeIn(frame);
  }

  /**
   * Like `apply`, but the tick and the time stay as they are.
   * @param {Uint8Array} bytes
   */
  applyPatch(bytes) {
    // It has no documents, so one that starts as a reset frame does counts as damaged.
    return this.#takeIn(new Frame(bytes, this.#stamp, this.entities, () => undefined));
  }

  /** @param {Frame} frame */
  #takeIn(frame) {
    const { isReset } = frame;
    /** @type {Changes} */
    const changes = { isReset, left: [], entered: [], updated: [] };
    if (isReset) {
      changes.left = [...this.entities.values()];
      this.entities.clear();
    }
    for (const [id, entity] of frame.entities) {
      const [before, isNew] = [this.entities.get(id), frame.entered.has(id)];
      if (before && (isNew || !entity)) changes.left.push(before);
      if (entity) {
        this.entities.set(id, entity);
        (isNew ? changes.entered : changes.updated).push(entity);
      } else {
        this.entities.delete(id);
      }
    }
    return changes;
  }

  /**
   * Where its segment has an entity at a tick, which may be a fraction.
   * @param {Entity} entity
   * @param {number} tick
   * @returns {Vec3}
   */
  extrapolate({ segment: { origin, velocity, start } }, tick) {
    const { min, max, tickMs } = this.zone;
    const seconds = ((tick - start) * tickMs) / 1000;
    const along = (/** @type {keyof Vec3} */ axis) =>
      Math.min(Math.max(origin[axis] + velocity[axis] * seconds, min[axis]), max[axis]);
    return { x: along("x"), y: along("y"), z: along("z") };
  }
}
