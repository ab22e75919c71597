/** @import { Shape, Vec2, Zone } from "../api.js" */
import { separation } from "./shapes.js";

/** @typedef {{ radius: number, zone: Zone, shapes: Shape[] }} Surroundings */

/** An overlap that counts as none, in world units. */
const SKIN = 0.001;
/** Enough for a corner. A disc that is still not free is wedged. */
const MAX_PUSHES = 8;
/** Bounds the work for a tiny, fast body. What remains of the move is dropped. */
const MAX_STEPS = 256;

/**
 * Where a disc ends when it tries to move by `delta` and slides along what it meets. It goes in
 * steps of half a radius, so its centre is never in a shape, and is pushed clear after each.
 * @param {Surroundings} surroundings
 * @param {Vec2} from
 * @param {Vec2} delta
 */
export function slide(surroundings, from, delta) {
  const steps = Math.ceil(Math.hypot(delta.x, delta.z) / (surroundings.radius / 2));
  let at = from;
  for (let step = 0; step < Math.min(steps, MAX_STEPS); step++) {
    const next = pushClear(surroundings, { x: at.x + delta.x / steps, z: at.z + delta.z / steps });
    if (!next) break;
    at = next;
  }
  return at;
}

/**
 * The deepest overlap goes first, so a wall's face wins over the corner of its neighbour.
 * @param {Surroundings} surroundings
 * @param {Vec2} point
 * @returns {Vec2 | undefined}
 */
function pushClear({ radius, zone: { min, max }, shapes }, { x, z }) {
  for (let push = 0; push < MAX_PUSHES; push++) {
    x = Math.min(Math.max(x, min.x + radius), max.x - radius);
    z = Math.min(Math.max(z, min.z + radius), max.z - radius);
    let deepest = { distance: radius, x: 0, z: 0 };
    for (const shape of shapes) {
      const found = separation(shape, { x, z });
      if (found.distance < deepest.distance) deepest = found;
    }
    const depth = radius - deepest.distance;
    if (depth < SKIN) return { x, z };
    x += deepest.x * depth;
    z += deepest.z * depth;
  }
  return undefined;
}
