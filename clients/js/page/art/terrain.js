/** @import { Replica, Shape } from "../../src/api.js" */
/** @import { Camera } from "../camera.js" */
/** @import { Pen } from "./paint.js" */
import { stops } from "../../src/view/prediction.js";
import { separation } from "../../src/view/shapes.js";
import { element, penOf } from "../dom.js";
import { Floors } from "./floors.js";
import { chance, extentOf, glow, INK, line, outline, oval, slab, TAU } from "./paint.js";

/** The ground repeats after this many tiles, each of one world unit. */
const TILES = 16;
const TILE_PX = 64;
/** How much of a wall's depth is drawn as its front. */
const WALL_FRONT = 0.34;
const RIM = 0.7;

/** Lawn for a shared zone, and flagstones for an instance. */
const LAWN = { hue: 158, saturation: 32, lightness: 27, top: "#93a1b5", front: "#525f76" };
const VAULT = { hue: 248, saturation: 20, lightness: 24, top: "#7d78a3", front: "#454068" };

/** @param {Replica} replica The portals of its avatar's world states. */
export function portalsOf({ avatar, content }) {
  return content.portals.filter((it) => it.world_states & avatar.fields.world_states);
}

/** The parts of a zone that never change: ground, walls and portals. */
export class Terrain {
  #replica;
  #ground;

  /** @param {Replica} replica */
  constructor(replica) {
    this.#replica = replica;
    this.theme = replica.zone.name.includes(":") ? VAULT : LAWN;
    this.#ground = weave(this.theme);
    this.floors = replica.content.has_terrain ? new Floors(replica) : undefined;
  }

  /**
   * The walls of the avatar's world states that stop it, or those that do not.
   * @param {boolean} isSolid
   */
  walls(isSolid) {
    const { avatar, content } = this.#replica;
    return content.walls
      .filter((it) => it.world_states & avatar.fields.world_states)
      .filter((it) => stops(it, avatar.fields, avatar.segment.origin.y) === isSolid)
      .flatMap((it) => it.shapes);
  }

  /** @param {Pen} pen */
  drawGround(pen) {
    if (this.floors) return this.floors.drawBelow(pen);
    const { min, max } = this.#replica.zone;
    pen.fillStyle = this.#ground;
    pen.fillRect(min.x, min.z, max.x - min.x, max.z - min.z);
  }

  /**
   * @param {Pen} pen
   * @param {Camera} camera
   */
  drawWalls(pen, camera) {
    const { min, max } = this.#replica.zone;
    const [left, top, right, bottom] = [min.x - RIM, min.z - RIM, max.x + RIM, max.z + RIM];
    /** @type {Shape[]} */
    const rim = [
      { type: "box", min: [left, top - WALL_FRONT], max: [right, min.z] },
      { type: "box", min: [left, max.z], max: [right, bottom + WALL_FRONT] },
      { type: "box", min: [left, top], max: [min.x, bottom] },
      { type: "box", min: [max.x, top], max: [right, bottom] },
    ];
    const isSeen = (/** @type {Shape} */ it) => separation(it, camera).distance < camera.reach;
    pen.fillStyle = `${this.theme.top}40`;
    pen.fill(outline(this.walls(false).filter(isSeen)));

    const path = outline([...(this.floors ? [] : rim), ...this.walls(true).filter(isSeen)]);
    /** @type {(colour: string | CanvasPattern, x: number, z: number) => void} */
    const fill = (colour, x, z) => {
      pen.translate(x, z);
      pen.fillStyle = colour;
      pen.fill(path);
      pen.translate(-x, -z);
    };

    pen.save();
    fill("#0206173d", 0.22, 0.26);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 0.1, lineJoin: "round", lineCap: "round" });
    pen.stroke(path);
    fill(this.theme.front, 0, 0);
    pen.clip(path);
    fill("#ffffff99", 0, -WALL_FRONT + 0.04);
    fill(this.theme.top, 0, -WALL_FRONT);
    fill(MASONRY, 0, 0);
    pen.restore();
  }

  /**
   * @param {Pen} pen
   * @param {number} seconds
   */
  drawPortals(pen, seconds) {
    for (const { shape } of portalsOf(this.#replica)) {
      const { x, z, width, depth } = extentOf(shape);
      const [radius, path] = [Math.min(width, depth) / 2, outline([shape])];
      if (!(radius > 0)) continue;
      Object.assign(pen, { fillStyle: "#170f38", strokeStyle: "#a78bfa", lineWidth: 0.14 });
      pen.stroke(path);
      pen.fill(path);
      glow(pen, "#7c3aed99", x, z, radius * 2.4);
      for (let arm = 0; arm < 9; arm++) {
        const inward = (arm / 9 + seconds / 5) % 1;
        const turn = seconds * 1.3 + arm * 2.4;
        pen.beginPath();
        pen.arc(x, z, radius * 0.9 * (1 - inward), turn, turn + TAU * 0.4);
        line(
          pen,
          `hsl(${265 - 70 * inward} 95% 80% / ${Math.sin(inward * Math.PI)})`,
          0.07 * radius,
        );
      }
      glow(pen, "#cffafecc", x, z, radius * 0.45);
    }
  }
}

const MASONRY = pattern(2, (pen) => {
  for (let row = 0; row < 4; row++) {
    for (let column = -1; column < 2; column++) {
      const [x, y] = [column + (row % 2) / 2, row / 2];
      slab(pen, `rgb(15 23 42 / ${0.1 * chance(`${(column + 2) % 2} ${row}`)})`, x, y, 1, 0.5);
      line(pen, "#0f172a33", 0.035);
    }
  }
});

/** @param {typeof LAWN} theme */
function weave(theme) {
  const { hue, saturation, lightness } = theme;
  const shade = (/** @type {number} */ by) => `hsl(${hue - by} ${saturation}% ${lightness + by}%)`;
  return pattern(TILES, (pen) => {
    slab(pen, shade(theme === LAWN ? 0 : -6), 0, 0, TILES, TILES);
    for (let tile = 0; tile < TILES * TILES; tile++) {
      const [x, y] = [tile % TILES, Math.floor(tile / TILES)];
      const roll = (/** @type {string} */ what) => chance(`${what} ${tile}`);
      const [u, v] = [x + 0.2 + 0.6 * roll("u"), y + 0.3 + 0.5 * roll("v")];
      if (theme === VAULT) {
        slab(pen, shade(4 * roll("shade") - 2), x + 0.03, y + 0.03, 0.94, 0.94, 0.09);
        if (roll("crack") < 0.1)
          line(pen, shade(-6), 0.03, `M${u} ${y + 0.05}l-.1 .2l.12 .14l-.06 .2`);
        continue;
      }
      slab(pen, shade(((x + y) % 2) * 1.2 + roll("shade")), x, y, 1, 1);
      if (roll("tuft") < 0.26) {
        line(pen, shade(9), 0.035, `M${u} ${v}v-.17m-.07 .17l-.05 -.12m.19 .12l.05 -.12`);
      } else if (roll("flower") < 0.06) {
        for (let petal = 0; petal < TAU; petal += TAU / 5) {
          oval(pen, "#dbeafeb3", u + 0.055 * Math.cos(petal), v + 0.055 * Math.sin(petal), 0.035);
        }
        oval(pen, "#fcd34d", u, v, 0.03);
      }
    }
  });
}

/**
 * @param {number} size In world units.
 * @param {(pen: Pen) => void} paint
 */
export function pattern(size, paint) {
  const canvas = Object.assign(element("canvas"), {
    width: size * TILE_PX,
    height: size * TILE_PX,
  });
  const pen = penOf(canvas);
  pen.scale(TILE_PX, TILE_PX);
  paint(pen);
  const made = /** @type {CanvasPattern} */ (pen.createPattern(canvas, "repeat"));
  made.setTransform(new DOMMatrix().scale(1 / TILE_PX));
  return made;
}
