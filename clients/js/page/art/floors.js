// A 3D level from above, drawn from the polygons of its navigation mesh.

/** @import { Replica, Vec3 } from "../../src/api.js" */
/** @import { Pen } from "./paint.js" */
import { element, penOf } from "../dom.js";
import { INK } from "./paint.js";

/** @typedef {{ corners: Vec3[], low: number, high: number }} Floor */

/** How opaque something on another storey is. */
export const FADED = 0.35;
/** A floor that is this far above the avatar's feet is on another storey, in metres. */
const STOREY = 1.8;
/** The pictures are painted again when the avatar has climbed this far. */
const REPAINT_STEP = 0.5;
const PIXELS_PER_METRE = 48;
const MAX_PIXELS = 3072;
/** Room around the floors for the outline, in metres. */
const MARGIN = 1;

/** The floors of a zone: green where they are low, and sand where they are high. */
export class Floors {
  #replica;
  /** @type {Floor[]} Lowest first. */
  #floors = [];
  #paintedFor = Number.NaN;
  #below = element("canvas");
  #above = element("canvas");

  /** @param {Replica} replica */
  constructor(replica) {
    this.#replica = replica;
    /** The box around the floors, once they have come. A zone's own bounds lie far outside it. */
    this.bounds = { min: replica.zone.min, max: replica.zone.max };
    this.#load().catch((error) => console.warn("The level's floors did not come.", error));
  }

  /**
   * Whether a height is on another storey than the avatar.
   * @param {number} y
   */
  isApart(y) {
    return Math.abs(y - this.#replica.avatar.segment.origin.y) > STOREY;
  }

  /**
   * The avatar's storey, and all that is lower.
   * @param {Pen} pen
   */
  drawBelow(pen) {
    this.#draw(pen, this.#below, 1);
  }

  /** @param {Pen} pen */
  drawAbove(pen) {
    this.#draw(pen, this.#above, FADED);
  }

  async #load() {
    const map = encodeURIComponent(this.#replica.content.map);
    const response = await fetch(new URL(`../floors/${map}`, import.meta.url));
    /** @type {number[][][]} */
    const polygons = await response.json();
    const floors = polygons.map((polygon) => {
      const heights = polygon.map(([, y]) => y);
      const corners = polygon.map(([x, y, z]) => ({ x, y, z }));
      return { corners, low: Math.min(...heights), high: Math.max(...heights) };
    });
    this.#floors = floors.sort((a, b) => a.low + a.high - b.low - b.high);
    const corners = floors.flatMap((it) => it.corners);
    /** @param {(a: number, b: number) => number} pick */
    const extreme = (pick) =>
      corners.reduce((a, b) => ({ x: pick(a.x, b.x), y: pick(a.y, b.y), z: pick(a.z, b.z) }));
    if (corners.length > 0) this.bounds = { min: extreme(Math.min), max: extreme(Math.max) };
    this.#paintedFor = Number.NaN;
  }

  /**
   * @param {Pen} pen
   * @param {HTMLCanvasElement} picture
   * @param {number} opacity
   */
  #draw(pen, picture, opacity) {
    const feet = Math.round(this.#replica.avatar.segment.origin.y / REPAINT_STEP) * REPAINT_STEP;
    if (feet !== this.#paintedFor) {
      this.#paintedFor = feet;
      this.#paint(this.#below, (it) => it.low <= feet + STOREY);
      this.#paint(this.#above, (it) => it.low > feet + STOREY);
    }
    const { x, z, width, depth } = this.#area();
    pen.save();
    pen.globalAlpha = opacity;
    pen.drawImage(picture, x, z, width, depth);
    pen.restore();
  }

  /**
   * @param {HTMLCanvasElement} picture
   * @param {(floor: Floor) => boolean} isWanted
   */
  #paint(picture, isWanted) {
    const { x, z, width, depth } = this.#area();
    const scale = Math.min(PIXELS_PER_METRE, MAX_PIXELS / Math.max(width, depth));
    // Setting the size also clears it.
    Object.assign(picture, { width: Math.ceil(width * scale), height: Math.ceil(depth * scale) });
    const pen = penOf(picture);
    pen.scale(picture.width / width, picture.height / depth);
    pen.translate(-x, -z);
    pen.lineJoin = "round";

    // The polygons end a body's radius short of each wall and edge, and the stroke makes that up.
    const breadth = 2 * this.#replica.avatar.fields.radius;
    const floors = this.#floors.filter(isWanted);
    Object.assign(pen, { strokeStyle: INK, lineWidth: breadth + 0.2 });
    for (const floor of floors) pen.stroke(pathOf(floor));
    pen.lineWidth = breadth;
    for (const floor of floors) {
      const [path, shading] = [pathOf(floor), this.#shading(pen, floor)];
      Object.assign(pen, { fillStyle: shading, strokeStyle: shading });
      pen.fill(path);
      pen.stroke(path);
    }
  }

  /**
   * One colour for a level floor, and a blend up a slope.
   * @param {Pen} pen
   * @param {Floor} floor
   */
  #shading(pen, { corners, low, high }) {
    const rise = riseOf(corners);
    const steepness = rise.x ** 2 + rise.z ** 2;
    const foot = corners.find((it) => it.y === low);
    if (!foot || !(steepness > 1e-4)) return this.#colour(high);
    const [x, z] = [rise.x, rise.z].map((it) => (it * (high - low)) / steepness);
    const blend = pen.createLinearGradient(foot.x, foot.z, foot.x + x, foot.z + z);
    for (const share of [0, 0.5, 1]) {
      blend.addColorStop(share, this.#colour(low + share * (high - low)));
    }
    return blend;
  }

  /** @param {number} y */
  #colour(y) {
    const { min, max } = this.bounds;
    const share = (y - min.y) / Math.max(max.y - min.y, STOREY);
    return `hsl(${158 - 125 * share} ${32 + 18 * share}% ${27 + 45 * share}%)`;
  }

  #area() {
    const { min, max } = this.bounds;
    const [width, depth] = [max.x - min.x + 2 * MARGIN, max.z - min.z + 2 * MARGIN];
    return { x: min.x - MARGIN, z: min.z - MARGIN, width, depth };
  }
}

/** @param {Floor} floor */
function pathOf({ corners }) {
  const path = new Path2D();
  for (const { x, z } of corners) path.lineTo(x, z);
  path.closePath();
  return path;
}

/**
 * How much a polygon rises in a metre along X and along Z, from Newell's normal.
 * @param {Vec3[]} corners
 */
function riseOf(corners) {
  const normal = { x: 0, y: 0, z: 0 };
  for (const [index, a] of corners.entries()) {
    const b = corners[(index + 1) % corners.length];
    normal.x += (a.y - b.y) * (a.z + b.z);
    normal.y += (a.z - b.z) * (a.x + b.x);
    normal.z += (a.x - b.x) * (a.y + b.y);
  }
  return { x: -normal.x / normal.y || 0, z: -normal.z / normal.y || 0 };
}
