// One player's stored character and history, and the way that one unique item has come.

import { call } from "./api.js";
import { counted, find, html, link, write } from "./dom.js";

/** @import { FeedEntry, ItemCount, Player, UniqueItem } from "./api.js" */

/** These reads can be large, so they are made when the operator asks, and not on a timer. */
export class PlayerView {
  #explain;
  // Each read has a new one of these, by which a late answer to an earlier read is told apart.
  #character = { player: "" };
  #trace = { item: "" };

  /** @param {(error: unknown) => string} explain Puts a failed call into words. */
  constructor(explain) {
    this.#explain = explain;
    find("#player-refresh").onclick = () => this.refresh();
  }

  /**
   * @param {string} player Empty for none.
   * @param {string} item The id of an item to trace, or empty.
   */
  show(player, item) {
    if (player !== this.#character.player) this.#readCharacter(player);
    this.#readTrace(player && item);
  }

  refresh() {
    this.#readCharacter(this.#character.player);
    this.#readTrace(this.#trace.item);
  }

  /** @param {string} player */
  async #readCharacter(player) {
    const asked = { player };
    this.#character = asked;
    find("#player").hidden = !player;
    find("#character").hidden = true;
    if (!player) return;
    write(find("#player-name"), player);
    note("#player-note", "Reading…");
    try {
      const character = await call("GetPlayer", { player });
      if (asked !== this.#character) return;
      showCharacter(player, character);
      note("#player-note", `as of ${timeOf(Date.now())}`);
    } catch (error) {
      const fault = this.#explain(error);
      if (asked === this.#character) note("#player-note", fault, true);
      return;
    }
    find("#history").replaceChildren();
    await this.#readHistory("");
  }

  /** @param {string} pageToken */
  async #readHistory(pageToken) {
    const asked = this.#character;
    const { player } = asked;
    const older = find("#older");
    older.hidden = true;
    note("#history-note", "Reading…");
    try {
      const { entries, nextPageToken } = await call("ListGrants", { player, pageToken });
      if (asked !== this.#character) return;
      const rows = entries.map((it) => entryRow(it, html("div", ...changesOf(it, player))));
      find("#history").append(...rows);
      note("#history-note", find("#history").hasChildNodes() ? "" : "No changes are kept.");
      older.hidden = !nextPageToken;
      older.onclick = () => this.#readHistory(nextPageToken);
    } catch (error) {
      const fault = this.#explain(error);
      if (asked === this.#character) note("#history-note", fault, true);
    }
  }

  /** @param {string} item */
  async #readTrace(item) {
    const asked = { item };
    this.#trace = asked;
    find("#trace").hidden = !item;
    find("#trace-entries").replaceChildren();
    if (!item) return;
    write(find("#trace-title"), `The way of item ${item}, oldest first`);
    note("#trace-note", "Reading…");
    find("#trace").scrollIntoView({ block: "nearest" });
    try {
      const { entries } = await call("TraceItem", { id: item });
      if (asked !== this.#trace) return;
      const rows = entries.map((entry) => {
        const own = uniqueChangesOf(entry).filter((it) => it.item.id === item);
        const words = own.map((it) => `${it.verb} ${it.item.kind}`);
        return entryRow(entry, holderOf(entry, item), words.join(", "));
      });
      find("#trace-entries").replaceChildren(...rows);
      note("#trace-note", rows.length > 0 ? "" : "The feed keeps no entry about it.");
    } catch (error) {
      const fault = this.#explain(error);
      if (asked === this.#trace) note("#trace-note", fault, true);
    }
  }
}

/**
 * @param {string} player
 * @param {Player} character
 */
function showCharacter(player, { zone, party, inventory, flags, items, saved }) {
  const facts = Object.entries({
    Zone: zone && link(zone, { zone }),
    Party: party,
    Inventory: countsOf(inventory),
    Flags: flags.join(", "),
    "Saved state": saved && html("code", saved),
  });
  find("#player-facts").replaceChildren(
    ...facts.flatMap(([name, value]) => [html("dt", name), html("dd", value || "none")]),
  );
  write(find("#items-title"), counted(items.length, "unique item"));
  find("#items").replaceChildren(
    ...items.map(({ id, kind, data }) =>
      row(link(id, { player, item: id }), kind, html("code", data)),
    ),
  );
  find("#character").hidden = false;
}

/**
 * A row that says when and why, and then has `cells`.
 * @param {FeedEntry} entry
 * @param {(string | Node)[]} cells
 */
function entryRow({ atMs, zone, placement, transition, requestId, reason }, ...cells) {
  const cause = [zone, placement, transition, requestId, reason].filter(Boolean);
  return row(timeOf(Number(atMs)), cause.join(" · "), ...cells);
}

/**
 * One line for each thing that an entry did.
 * @param {FeedEntry} entry
 * @param {string} player
 */
function changesOf(entry, player) {
  const lines = [];
  if (entry.grants.length > 0) lines.push(html("p", `gained ${countsOf(entry.grants)}`));
  if (entry.costs.length > 0) lines.push(html("p", `lost ${countsOf(entry.costs)}`));
  for (const { verb, item } of uniqueChangesOf(entry)) {
    lines.push(html("p", `${verb} ${item.kind} `, link(item.id, { player, item: item.id })));
  }
  if (entry.eventIds.length > 0) lines.push(html("p", `raised ${entry.eventIds.join(", ")}`));
  return lines;
}

/**
 * @param {FeedEntry} entry
 * @returns {{verb: string, item: UniqueItem}[]}
 */
function uniqueChangesOf({ itemsGained, itemsLost, itemsChanged }) {
  const lists = Object.entries({ gained: itemsGained, lost: itemsLost, changed: itemsChanged });
  return lists.flatMap(([verb, items]) => items.map((item) => ({ verb, item })));
}

/**
 * @param {FeedEntry} entry
 * @param {string} item It stays traced when the operator follows the link.
 */
function holderOf({ player, erased, placement }, item) {
  if (player) return link(player, { player, item });
  return erased ? "an erased player" : placement;
}

/** @param {ItemCount[]} counts */
function countsOf(counts) {
  return counts.map(({ itemId, quantity }) => `${quantity} ${itemId}`).join(", ");
}

/** @param {number} unixMs It is shown in UTC, as `zoned admin` shows it. */
function timeOf(unixMs) {
  return new Date(unixMs).toISOString().replace(/\.\d+Z$/, "Z");
}

/** @param {(string | Node)[]} cells */
function row(...cells) {
  return html("tr", ...cells.map((cell) => html("td", cell)));
}

/**
 * @param {string} selector
 * @param {string} text
 */
function note(selector, text, isFault = false) {
  write(find(selector), text);
  find(selector).classList.toggle("alarm", isFault);
}
