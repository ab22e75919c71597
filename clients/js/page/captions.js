/** @import { Client, Entity, ObjectView, Vec2 } from "../src/api.js" */
/** @import { Pen } from "./art/paint.js" */
/** @import { Camera } from "./camera.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Thing } from "./stage.js" */
import { displayNameOf } from "../src/index.js";
import { extentOf, slab } from "./art/paint.js";
import { pictureOf } from "./art/props.js";
import { portalsOf } from "./art/terrain.js";
import { kindOf, spoken, titleOf } from "./words.js";

const FLOAT_MS = 1800;
const MAX_LETTERS = 24;
/** Below this many pixels to the avatar's radius, objects' captions would overlap. */
const MIN_RADIUS_PX = 9;

/** The words on the stage. They keep their size at any zoom. */
export class Captions {
  #client;
  #camera;
  #pen;
  /** @type {{ text: string, isGain: boolean, sinceMs: number }[]} */
  #floats = [];
  /** @type {ReadonlyMap<string, bigint> | undefined} */
  #inventory;

  /**
   * @param {Client} client
   * @param {Camera} camera
   * @param {Pen} pen
   */
  constructor(client, camera, pen) {
    this.#client = client;
    this.#camera = camera;
    this.#pen = pen;
  }

  /**
   * @param {Thing[]} things
   * @param {Controls} controls
   */
  draw(things, { offered }) {
    const { avatar } = this.#client.replica;
    const isClose = avatar.fields.radius * this.#camera.scale >= MIN_RADIUS_PX;
    Object.assign(this.#pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    for (const { id, shape } of portalsOf(this.#client.replica)) {
      const { x, z, depth } = extentOf(shape);
      this.#write(spoken(id), { x, z: z + depth / 2 }, 16, "#ddd6fe");
    }
    for (const { entity, object, at, depth } of things) {
      const [above, below] = [-0.6, 0.5].map((by) => ({ x: at.x, z: at.z + by * depth }));
      if (object) {
        if (isClose && object !== offered && (object.interactable || !pictureOf(object).isScenery))
          this.#write(this.#describe(object), below, 14, "#dbe5f1");
      } else if (entity.archetype.name === "player") {
        this.#tag(displayNameOf(entity), above, entity === avatar);
      } else {
        if (isClose) this.#write(summary(entity), below, 14, "#dbe5f1");
        this.#gauge(entity, above);
      }
    }
    this.#noteInventory();
    this.#drawFloats();
  }

  /** @param {ObjectView} object */
  #describe(object) {
    const { respawnAtMs, prompt, value } = object;
    if (respawnAtMs > 0) {
      return `Back in ${Math.max(Math.ceil((respawnAtMs - this.#client.nowMs()) / 1000), 1)} s`;
    }
    return (prompt || titleOf(object)) + (value === 0 ? "" : ` · ${value}`);
  }

  /** @type {(text: string, at: Vec2, downPx: number, colour: string, sizePx?: number) => void} */
  #write(text, at, downPx, colour, sizePx = 11) {
    const { left, top } = this.#camera.toWindow(at);
    const font = `600 ${sizePx}px system-ui, sans-serif`;
    Object.assign(this.#pen, { font, fillStyle: colour, strokeStyle: "#0a0f1ab3", lineWidth: 3 });
    this.#pen.strokeText(text, left, top + downPx);
    this.#pen.fillText(text, left, top + downPx);
  }

  /** @type {(name: string, at: Vec2, isOwn: boolean) => void} */
  #tag(name, at, isOwn) {
    const letters = [...name];
    const text = letters.length > MAX_LETTERS ? `${letters.slice(0, MAX_LETTERS).join("")}…` : name;
    const { left, top } = this.#camera.toWindow(at);
    this.#pen.font = "700 12px system-ui, sans-serif";
    const width = this.#pen.measureText(text).width + 16;
    slab(this.#pen, isOwn ? "#5eead4" : "#0a0f1acc", left - width / 2, top - 26, width, 19, 10);
    this.#pen.fillStyle = isOwn ? "#0a0f1a" : "#e9eff8";
    this.#pen.fillText(text, left, top - 16);
  }

  /** @type {(entity: Entity, at: Vec2) => void} Its first fraction, which is often its health. */
  #gauge({ archetype, fields }, at) {
    const field = archetype.fields.find((it) => it.codec.type === "unorm" && it.name in fields);
    if (!field) return;
    const { left, top } = this.#camera.toWindow(at);
    slab(this.#pen, "#0a0f1acc", left - 18, top - 12, 36, 7, 4);
    slab(this.#pen, "#fb7185", left - 16.5, top - 10.5, 33 * Number(fields[field.name]), 4, 2);
  }

  #noteInventory() {
    const after = this.#client.replica.inventory;
    const before = this.#inventory ?? after;
    this.#inventory = after;
    for (const item of new Set([...before.keys(), ...after.keys()])) {
      const gain = (after.get(item) ?? 0n) - (before.get(item) ?? 0n);
      if (gain === 0n) continue;
      const sinceMs = Math.max(
        performance.now(),
        (this.#floats.at(-1)?.sinceMs ?? 0) + FLOAT_MS / 4,
      );
      this.#floats.push({
        text: `${gain > 0 ? "+" : ""}${gain} ${spoken(item)}`,
        isGain: gain > 0,
        sinceMs,
      });
    }
  }

  #drawFloats() {
    const [nowMs, at] = [performance.now(), this.#client.predictedPosition()];
    this.#floats = this.#floats.filter((it) => nowMs - it.sinceMs < FLOAT_MS);
    for (const { text, isGain, sinceMs } of this.#floats.filter((it) => it.sinceMs <= nowMs)) {
      const age = (nowMs - sinceMs) / FLOAT_MS;
      this.#pen.globalAlpha = 1 - age ** 4;
      this.#write(text, at, -58 - 76 * age, isGain ? "#fcd34d" : "#fda4af", 15);
    }
    this.#pen.globalAlpha = 1;
  }
}

/**
 * Its kind, and the names of its enums' values.
 * @param {Entity} entity
 */
function summary(entity) {
  const { archetype, fields } = entity;
  const modes = archetype.fields.flatMap(({ name, codec }) =>
    codec.type === "enum" && name in fields ? [codec.names[Number(fields[name])]] : [],
  );
  return [spoken(kindOf(entity)), ...modes].join(" · ");
}
