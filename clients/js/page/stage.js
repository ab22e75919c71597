/** @import { Client, Entity, ObjectView, Vec3 } from "../src/api.js" */
/** @import { Controls } from "./controls.js" */
import { shapeOf } from "../src/view/shapes.js";
import { drawPawn, drawPlayer } from "./art/figures.js";
import { FADED } from "./art/floors.js";
import { groundOf } from "./art/ground.js";
import { extentOf, glow, line, outline, oval, slab } from "./art/paint.js";
import { pictureOf } from "./art/props.js";
import { Terrain } from "./art/terrain.js";
import { Camera } from "./camera.js";
import { Captions } from "./captions.js";
import { byId, penOf } from "./dom.js";
import { kindOf } from "./words.js";

/** For an entity that says nothing of its size. */
const DEFAULT_RADIUS = 0.35;

/** Draws the zone on the canvas that fills the window. */
export class Stage {
  camera = new Camera();
  /** @type {Terrain | undefined} */
  terrain;
  #client;
  #captions;
  #pen = penOf(byId("stage"));

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
    this.#captions = new Captions(client, this.camera, this.#pen);
    client.on("zone", () => {
      this.terrain = new Terrain(client.replica);
    });
  }

  /** @param {Controls} controls */
  draw(controls) {
    const [pen, client, seconds] = [this.#pen, this.#client, performance.now() / 1000];
    const { avatar, zone } = client.replica;
    const me = client.predictedPosition();
    this.camera.follow(me, avatar.fields.radius, zone);
    this.#clear();

    pen.save();
    const { left, top } = this.camera.toWindow({ x: 0, z: 0 });
    pen.transform(this.camera.scale, 0, 0, this.camera.scale, left, top);
    this.terrain?.drawGround(pen);
    const inView = this.#things();
    for (const { object, at } of inView) {
      if (object) groundOf(object)?.(pen, shapeOf(object.footprint, at), seconds);
    }
    glow(pen, "#fde68a24", me.x, me.z, 16 * avatar.fields.radius);
    this.terrain?.drawPortals(pen, seconds);
    this.terrain?.drawWalls(pen, this.camera);
    this.terrain?.floors?.drawAbove(pen);
    if (controls.target) {
      const size = avatar.fields.radius * (0.8 + 0.1 * Math.sin(8 * seconds));
      oval(pen, "#5eead433", controls.target.x, controls.target.z, size, size * 0.7);
      line(pen, "#5eead4", 0.05);
    }
    const things = inView.filter(({ object }) => !object || !groundOf(object));
    for (const { entity, object, at } of things) {
      const isChosen = object && (object === controls.offered || object === controls.hovered);
      pen.save();
      pen.translate(at.x, at.z);
      if (this.terrain?.floors?.isApart(at.y)) pen.globalAlpha = FADED;
      if (isChosen) this.#drawHalo(object, seconds);
      if (object) this.#drawObject(object, seconds);
      else this.#drawFigure(entity, seconds);
      pen.restore();
    }
    pen.restore();
    this.#captions.draw(things, controls);
  }

  #clear() {
    const { canvas } = this.#pen;
    const [width, height] = [innerWidth, innerHeight].map((it) =>
      Math.round(it * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#pen.clearRect(0, 0, innerWidth, innerHeight);
  }

  /** What is in the window, back to front. */
  #things() {
    const { camera } = this;
    /** @type {Thing[]} */
    const things = [];
    for (const entity of this.#client.replica.entities.values()) {
      const isObject = entity.archetype.name === "object";
      const object = isObject
        ? this.#client.objects.get(String(entity.fields.placement))
        : undefined;
      const at = this.#client.drawnPosition(entity.id);
      if (!at || (isObject && !object)) continue;
      const { width, depth } = extentOf(shapeOf(footprintOf(entity), at));
      if (Math.hypot(at.x - camera.x, at.z - camera.z) > camera.reach + width + depth) continue;
      things.push({ entity, object, at, depth });
    }
    const order = (/** @type {Thing} */ { object, at }) =>
      object && !object.solid ? at.z - (pictureOf(object).isFlat ? 2e6 : 1e6) : at.z;
    return things.sort((a, b) => order(a) - order(b));
  }

  /**
   * @param {ObjectView} object
   * @param {number} seconds
   */
  #drawHalo({ footprint }, seconds) {
    const [width, depth] = sizeOf(footprint).map((it) => it + 0.5 + 0.05 * Math.sin(5 * seconds));
    this.#pen.save();
    this.#pen.rotate(-(footprint[2] ?? 0));
    const round = footprint.length === 1 ? width : 0.3;
    slab(this.#pen, "#ffffff14", -width / 2, -depth / 2, width, depth, round);
    line(this.#pen, "#ffffffb3", 0.04);
    this.#pen.restore();
  }

  /**
   * @param {ObjectView} object
   * @param {number} seconds
   */
  #drawObject(object, seconds) {
    const [picture, [width, depth]] = [pictureOf(object), sizeOf(object.footprint)];
    const { definitions } = this.#client.replica.content;
    const definition = object.isResolved ? definitions[object.definition] : undefined;
    const isFresh = !definition || object.state === definition.initial_state;
    const health = definition?.initial_value ? object.value / definition.initial_value : 1;
    this.#pen.rotate(-(object.footprint[2] ?? 0));
    this.#pen.scale(width, depth);
    if (picture.isLong && depth > width) this.#pen.rotate(Math.PI / 2);
    picture.draw(this.#pen, { object, isFresh, health, seconds });
  }

  /**
   * @param {Entity} entity
   * @param {number} seconds
   */
  #drawFigure(entity, seconds) {
    const [pen, { fields, archetype, segment }] = [this.#pen, entity];
    const { x, z } = segment.velocity;
    const isWalking = this.#client.status === "playing" && Math.hypot(x, z) > 0.1;
    const yaw = typeof fields.yaw === "number" ? fields.yaw : Math.atan2(x, z);
    const pose = { yaw, step: isWalking ? Math.sin(16 * seconds + entity.id) : 0 };
    const footprint = footprintOf(entity);
    if (footprint.length > 1) {
      pen.fillStyle = "#ffffff26";
      pen.fill(outline([shapeOf(footprint, { x: 0, z: 0 })]));
    }
    const radius = Math.min(...sizeOf(footprint)) / 2;
    pen.scale(radius, radius);
    if (archetype.name === "player") drawPlayer(pen, String(fields.name), pose);
    else drawPawn(pen, kindOf(entity), pose);
  }
}

/** @typedef {{ entity: Entity, object?: ObjectView, at: Vec3, depth: number }} Thing */

/** @param {Entity} entity */
function footprintOf({ fields: { footprint, radius } }) {
  if (Array.isArray(footprint) && footprint.length > 0) return footprint.map(Number);
  return [typeof radius === "number" ? radius : DEFAULT_RADIUS];
}

/** @param {readonly number[]} footprint */
function sizeOf([first = DEFAULT_RADIUS, depth]) {
  return depth === undefined ? [2 * first, 2 * first] : [first, depth];
}
