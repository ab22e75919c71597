/** @import { Point, Shape, Vec2 } from "../api.js" */

/**
 * @typedef {{ distance: number, x: number, z: number }} Separation
 * How far a point is outside a shape, negative if inside, and the unit direction that leads away.
 */

/**
 * @param {readonly number[]} footprint
 * @param {Vec2} centre
 * @returns {Shape}
 */
export function shapeOf(footprint, { x, z }) {
  const [first = 0, depth, yaw = 0] = footprint;
  if (depth === undefined) return { type: "circle", centre: [x, z], radius: first };
  const axis = /** @type {Point} */ ([Math.cos(yaw), -Math.sin(yaw)]);
  return { type: "rotated_box", centre: [x, z], half: [first / 2, depth / 2], axis };
}

/**
 * @param {Shape} shape
 * @param {Vec2} point
 * @returns {Separation}
 */
export function separation(shape, { x, z }) {
  switch (shape.type) {
    case "circle": {
      const away = direction(x - shape.centre[0], z - shape.centre[1]);
      return { ...away, distance: away.distance - shape.radius };
    }
    case "box": {
      const [[x0, z0], [x1, z1]] = [shape.min, shape.max];
      return fromBox(x - (x0 + x1) / 2, z - (z0 + z1) / 2, [(x1 - x0) / 2, (z1 - z0) / 2]);
    }
    case "rotated_box": {
      const [dx, dz, [cos, sin]] = [x - shape.centre[0], z - shape.centre[1], shape.axis];
      const own = fromBox(dx * cos + dz * sin, dz * cos - dx * sin, shape.half);
      return { ...own, x: own.x * cos - own.z * sin, z: own.x * sin + own.z * cos };
    }
    case "triangle":
      return fromTriangle(x, z, shape.corners);
    default:
      // A later server's shape goes unpredicted, and arrives as a correction.
      return { distance: Infinity, x: 1, z: 0 };
  }
}

/** @type {(x: number, z: number) => Separation} */
function direction(x, z) {
  const distance = Math.sqrt(x * x + z * z);
  return distance > 0 ? { distance, x: x / distance, z: z / distance } : { distance, x: 1, z: 0 };
}

/** @type {(x: number, z: number, half: Point) => Separation} */
function fromBox(x, z, half) {
  const [outX, outZ] = [Math.abs(x) - half[0], Math.abs(z) - half[1]];
  const [signX, signZ] = [x < 0 ? -1 : 1, z < 0 ? -1 : 1];
  if (outX > 0 && outZ > 0) return direction(signX * outX, signZ * outZ);
  return outX > outZ ? { distance: outX, x: signX, z: 0 } : { distance: outZ, x: 0, z: signZ };
}

/** @type {(x: number, z: number, corners: Point[]) => Separation} */
function fromTriangle(x, z, corners) {
  const [[ax, az], [bx, bz], [cx, cz]] = corners;
  const winding = Math.sign((bx - ax) * (cz - az) - (bz - az) * (cx - ax));
  const edges = corners.map(([x0, z0], index) => {
    const [x1, z1] = corners[(index + 1) % 3];
    const [along, dx, dz] = [direction(x1 - x0, z1 - z0), x - x0, z - z0];
    const [outX, outZ] = [winding * along.z, -winding * along.x];
    const foot = Math.min(Math.max(dx * along.x + dz * along.z, 0), along.distance);
    return {
      line: { distance: dx * outX + dz * outZ, x: outX, z: outZ },
      edge: direction(dx - along.x * foot, dz - along.z * foot),
    };
  });
  const farthest = edges.map((it) => it.line).reduce((a, b) => (b.distance > a.distance ? b : a));
  if (winding !== 0 && farthest.distance <= 0) return farthest;
  return edges.map((it) => it.edge).reduce((a, b) => (b.distance < a.distance ? b : a));
}
