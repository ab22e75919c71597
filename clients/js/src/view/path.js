/** @import { Vec3 } from "../api.js" */

/**
 * Where an object on a path is.
 * @param {number[]} coordinates X, Y and Z of each point in turn.
 * @param {string} mode
 * @param {number} speed
 * @param {number} stampMs When it set off, or 0 if it has not.
 * @param {number} nowMs
 * @returns {Vec3}
 */
export function alongPath(coordinates, mode, speed, stampMs, nowMs) {
  const points = Array.from({ length: Math.floor(coordinates.length / 3) }, (_, index) => {
    const [x, y, z] = coordinates.slice(3 * index, 3 * index + 3);
    return { x, y, z };
  });
  if (mode === "loop") points.push(points[0]);
  const legs = points.slice(1).map((to, index) => {
    const from = points[index];
    return { from, to, length: Math.hypot(to.x - from.x, to.y - from.y, to.z - from.z) };
  });
  const total = legs.reduce((sum, leg) => sum + leg.length, 0);
  if (stampMs === 0 || nowMs <= stampMs || total === 0) return points[0];

  let way = ((nowMs - stampMs) / 1000) * speed;
  if (mode === "loop") way %= total;
  if (mode === "ping_pong") way = total - Math.abs((way % (2 * total)) - total);
  for (const { from, to, length } of legs) {
    if (way < length) {
      const at = (/** @type {keyof Vec3} */ axis) =>
        from[axis] + (to[axis] - from[axis]) * (way / length);
      return { x: at("x"), y: at("y"), z: at("z") };
    }
    way -= length;
  }
  return points[points.length - 1];
}
