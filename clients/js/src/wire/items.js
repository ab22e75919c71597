/** @import { Item, ItemChanges } from "../api.js" */

/**
 * @typedef {object} ItemsMessage
 * @property {boolean} [isFirst]
 * @property {{ id?: string, kind?: string, data?: string }[]} [changed]
 * @property {string[]} [removed]
 * @property {boolean} [isLast]
 */

/** The player's unique items. They belong to no zone, so a reset frame leaves them alone. */
export class Items {
  /** @type {Map<string, Item>} */
  byId = new Map();
  isComplete = false;
  /** @type {Set<string>} The ids that were held at `isFirst`, and have not come again since. */
  #stale = new Set();

  /**
   * Throws, and changes nothing, if the message is damaged.
   * @param {ItemsMessage} message
   * @returns {ItemChanges}
   */
  apply({ isFirst, changed: sent = [], removed: ids = [], isLast }) {
    if (!Array.isArray(sent) || !Array.isArray(ids) || ids.some((id) => typeof id !== "string")) {
      throw new RangeError("an items message has a damaged list");
    }
    const changed = sent.map(readItem);

    if (isFirst) {
      this.#stale = new Set(this.byId.keys());
      this.isComplete = false;
    }
    for (const item of changed) {
      this.byId.set(item.id, item);
      this.#stale.delete(item.id);
    }
    const removed = [];
    for (const id of isLast ? [...ids, ...this.#stale] : ids) {
      const item = this.byId.get(id);
      if (item) removed.push(item);
      this.byId.delete(id);
    }
    if (isLast) {
      this.#stale.clear();
      this.isComplete = true;
    }
    return { changed, removed };
  }
}

/**
 * @param {{ id?: string, kind?: string, data?: string }} sent
 * @returns {Item}
 */
function readItem({ id = "", kind = "", data = "" }) {
  if (!id || [id, kind, data].some((it) => typeof it !== "string")) {
    throw new RangeError("an item is damaged");
  }
  return { id, kind, data: data ? JSON.parse(data) : null };
}
