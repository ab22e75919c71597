/** @import { Client } from "../src/api.js" */
/** @import { Terrain } from "./art/terrain.js" */
import { colourOf, line, outline, oval, slab } from "./art/paint.js";
import { portalsOf } from "./art/terrain.js";
import { byId, penOf } from "./dom.js";
import { kindOf } from "./words.js";

const DRAW_EVERY_MS = 100;

/** The whole zone, with what is in view as dots. */
export class Minimap {
  #client;
  #drawnAtMs = -Infinity;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /** @param {Terrain} terrain */
  draw(terrain) {
    if (performance.now() - this.#drawnAtMs < DRAW_EVERY_MS) return;
    this.#drawnAtMs = performance.now();
    const [pen, { avatar, entities }] = [penOf(byId("minimap")), this.#client.replica];
    const { theme } = terrain;
    const zone = terrain.floors?.bounds ?? this.#client.replica.zone;
    const [width, depth] = [zone.max.x - zone.min.x, zone.max.z - zone.min.z];
    // Setting the height also clears it.
    pen.canvas.height = pen.canvas.width * Math.min(Math.max(depth / width, 0.25), 1);
    const scale = Math.min(pen.canvas.width / width, pen.canvas.height / depth);
    pen.setTransform(scale, 0, 0, scale, pen.canvas.width / 2, pen.canvas.height / 2);
    pen.translate(-zone.min.x - width / 2, -zone.min.z - depth / 2);

    if (terrain.floors) {
      terrain.floors.drawBelow(pen);
      terrain.floors.drawAbove(pen);
    } else {
      const ground = `hsl(${theme.hue} ${theme.saturation}% 20%)`;
      slab(pen, ground, zone.min.x, zone.min.z, width, depth, 14 / scale);
    }
    pen.fillStyle = theme.top;
    pen.fill(outline(terrain.walls(true)));
    pen.fillStyle = "#a78bfa";
    pen.fill(outline(portalsOf(this.#client.replica).map((it) => it.shape)));

    /** @type {(id: number, colour: string, radiusPx: number) => void} */
    const dot = (id, colour, radiusPx) => {
      const at = this.#client.drawnPosition(id);
      if (at) oval(pen, colour, at.x, at.z, radiusPx / scale);
    };
    for (const it of this.#client.objects.values())
      dot(it.entity, it.interactable ? "#fcd34d" : "#64748b", 4);
    for (const entity of entities.values()) {
      const { id, archetype, fields } = entity;
      if (archetype.name === "player") dot(id, colourOf(String(fields.name)), 7);
      else if (archetype.name !== "object") dot(id, colourOf(kindOf(entity)), 4);
    }
    dot(avatar.id, colourOf(avatar.fields.name), 7);
    line(pen, "#fff", 3 / scale);
  }
}
