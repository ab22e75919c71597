/** @import { Client, ItemChanges } from "../src/api.js" */
import { byId, element } from "./dom.js";
import { brief, spoken } from "./words.js";

/** The player's unique items, newest first. There may be thousands, so only changes are drawn. */
export class ItemList {
  /** @type {Map<string, HTMLElement>} */
  #rows = new Map();

  /** @param {Client} client */
  constructor(client) {
    byId("item-list").replaceChildren();
    byId("items").hidden = true;
    client.on("items", (changes) => this.#follow(changes));
  }

  /** @param {ItemChanges} changes */
  #follow({ changed, removed }) {
    for (const { id, kind, data } of changed) {
      const row = this.#rows.get(id) ?? element("li");
      row.replaceChildren(element("b", spoken(kind)), element("span", brief(data)));
      row.title = `${id}\n${JSON.stringify(data)}`;
      if (!row.isConnected) byId("item-list").prepend(row);
      this.#rows.set(id, row);
    }
    for (const { id } of removed) {
      this.#rows.get(id)?.remove();
      this.#rows.delete(id);
    }
    const count = this.#rows.size;
    byId("item-count").textContent = `${count} unique item${count === 1 ? "" : "s"}`;
    byId("items").hidden = count === 0;
  }
}
