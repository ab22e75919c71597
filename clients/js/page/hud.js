/** @import { Client, GameEvent } from "../src/api.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Stage } from "./stage.js" */
import { displayNameOf, ZonedError } from "../src/index.js";
import { shapeOf } from "../src/view/shapes.js";
import { drawItem } from "./art/items.js";
import { colourOf, extentOf } from "./art/paint.js";
import { byId, element, penOf, refill } from "./dom.js";
import { Meter } from "./meter.js";
import { Minimap } from "./minimap.js";
import { brief, spoken, titleOf } from "./words.js";

const STATUS = {
  connecting: ["Connecting", ""],
  playing: ["Connected", ""],
  paused: ["Paused", "Waiting for the zone…"],
  resuming: ["Reconnecting", "The connection was lost. Trying again…"],
  ended: ["Ended", ""],
};

/** The fields that every game's players have, besides those whose names begin with `zoned.`. */
const STANDARD_FIELDS = new Set([
  "name",
  "radius",
  "yaw",
  "steered",
  "corrected",
  "speed",
  "world_states",
  "layers",
  "heights",
  "items",
  "counts",
]);

const LOG_LINES = 6;
const LOG_MS = 7000;
const LISTED_PLAYERS = 6;
const MIN_SLOTS = 5;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

/** The panels over the stage. */
export class Hud {
  #client;
  #meter;
  #minimap;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    this.#meter = new Meter(client);
    this.#minimap = new Minimap(client);
    delete byId("verbs").dataset.key;
    client.on("status", (status) => {
      const [word, notice] = STATUS[status];
      byId("status").textContent = word;
      byId("status").dataset.status = status;
      Object.assign(byId("notice"), { textContent: notice, hidden: !notice });
    });
    client.on("zone", ({ name }) => {
      byId("zone").textContent = name;
    });
    client.on("frame", () => {
      this.#showPlayers();
      this.#showInventory();
      this.#showFields();
      const { bound, resolved } = client.binding;
      const unresolved = bound > resolved ? `, ${bound - resolved} unresolved` : "";
      byId("binding").textContent = `${bound} object${bound === 1 ? "" : "s"}${unresolved}`;
    });
    client.on("event", (event) => log(describe(event), event.id === "zoned.portal_refused"));
    client.on("message", ({ kind, payload }) => {
      log(`${kind} ${brief(new TextDecoder().decode(payload))}`);
    });
  }

  /** @param {Error} error */
  refuse(error) {
    log(error instanceof ZonedError ? spoken(error.reason) : error.message, true);
  }

  /**
   * @param {Stage} stage
   * @param {Controls} controls
   */
  update(stage, controls) {
    this.#meter.update();
    if (stage.terrain) this.#minimap.draw(stage.terrain);
    this.#showPrompt(stage, controls);
  }

  /**
   * @param {Stage} stage
   * @param {Controls} controls
   */
  #showPrompt({ camera }, controls) {
    const object = controls.offered;
    const at = object && this.#client.drawnPosition(object.entity);
    byId("prompt").hidden = !at;
    if (!at) return;
    const { placement, prompt, verbs, value, footprint } = object;
    const { depth } = extentOf(shapeOf(footprint, at));
    const { left, top } = camera.toWindow({ x: at.x, z: at.z - depth / 2 - 0.4 });
    Object.assign(byId("prompt").style, { left: `${left}px`, top: `${top}px` });
    byId("prompt-label").textContent = titleOf(object) + (value ? ` · ${value}` : "");
    refill(byId("verbs"), [placement, prompt, verbs], () =>
      verbs.map((verb, choice) => {
        const key = element("kbd", choice === 0 ? "E" : `${choice + 1}`);
        const button = element("button", key, (choice === 0 && prompt) || spoken(verb));
        button.addEventListener("click", () => controls.use(placement, choice));
        return button;
      }),
    );
  }

  #showPlayers() {
    const { avatar, others } = this.#client.replica;
    const names = [avatar, ...others].map((it) => ({
      name: it.fields.name,
      shown: displayNameOf(it),
    }));
    const [listed, more] = [names.slice(0, LISTED_PLAYERS), names.length - LISTED_PLAYERS];
    refill(byId("players"), [listed, more], () => {
      const items = listed.map(({ name, shown }) => {
        const item = Object.assign(element("li", shown), { title: name });
        item.style.setProperty("--colour", colourOf(name));
        return item;
      });
      return more > 0 ? [...items, element("li", `${more} more`)] : items;
    });
  }

  #showFields() {
    const { archetype, fields } = this.#client.replica.avatar;
    const rows = archetype.fields
      .filter(({ name }) => !STANDARD_FIELDS.has(name) && !name.startsWith("zoned."))
      .map(({ name, codec }) => {
        const value = codec.type === "enum" ? codec.names[Number(fields[name])] : fields[name];
        return [spoken(name), brief(value)];
      });
    refill(byId("fields"), rows, () =>
      rows.flatMap(([name, value]) => [element("dt", name), element("dd", value)]),
    );
  }

  #showInventory() {
    const items = [...this.#client.replica.inventory];
    refill(byId("inventory"), items.join(), () => {
      const slots = items.map(([item, count]) => {
        const icon = Object.assign(element("canvas"), { width: 96, height: 96 });
        const pen = penOf(icon);
        pen.setTransform(88, 0, 0, 88, 48, 48);
        drawItem(pen, item);
        const slot = element(
          "li",
          icon,
          element("span", spoken(item)),
          element("b", COMPACT.format(count)),
        );
        return Object.assign(slot, { title: `${item}: ${count}` });
      });
      while (slots.length < MIN_SLOTS) slots.push(element("li"));
      return slots.map((slot) => Object.assign(slot, { className: "panel" }));
    });
  }
}

/** @param {GameEvent} event */
function describe({ id, placement, player, reason }) {
  return [player, id, placement, reason].filter(Boolean).join(" · ");
}

/** @param {string} text */
function log(text, isRefusal = false) {
  const line = element("li", text);
  line.classList.toggle("refusal", isRefusal);
  byId("log").append(line);
  if (byId("log").childElementCount > LOG_LINES) byId("log").firstElementChild?.remove();
  setTimeout(() => line.remove(), LOG_MS);
}
