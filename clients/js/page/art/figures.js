// Pictures of what moves, each of radius 1 around the pen's origin.

/** @import { Pen } from "./paint.js" */
import { colourOf, INK, line, oval, patch } from "./paint.js";

/**
 * @typedef {object} Pose
 * @property {number} yaw
 * @property {number} step From -1 to 1 as it walks.
 */

/** @type {(pen: Pen, name: string, pose: Pose) => void} */
export function drawPlayer(pen, name, { yaw, step }) {
  const [x, y] = [Math.sin(yaw), Math.cos(yaw)];
  oval(pen, "#02061759", 0.1, 0.8, 1.05, 0.45);
  for (const side of [-1, 1]) {
    oval(
      pen,
      colourOf(name, 30),
      side * 0.42 + x * side * step * 0.3,
      0.78 + side * step * 0.14,
      0.32,
      0.24,
    );
    line(pen, INK, 0.12);
  }
  pen.translate(0, -0.2 - 0.14 * Math.abs(step));
  oval(pen, colourOf(name, 52), 0, 0, 1);
  line(pen, INK, 0.14);
  oval(pen, colourOf(name, 68), -0.05, -0.12, 0.84, 0.8);
  oval(pen, "#ffffff66", -0.38, -0.56, 0.24, 0.14);
  drawEyes(pen, x, y);
}

/** @type {(pen: Pen, kind: string, pose: Pose) => void} */
export function drawCreature(pen, kind, { yaw, step }) {
  const body =
    "M-1 .45Q-1.05 -.3 -.72 -.6L-.78 -1.15 -.3 -.86Q0 -.95 .3 -.86L.78 -1.15 .72 -.6Q1.05 -.3 1 .45Q.95 .9 0 .9T-1 .45Z";
  oval(pen, "#02061759", 0.1, 0.8, 1.1, 0.4);
  pen.scale(1 + 0.06 * step, 1 - 0.06 * step);
  line(pen, INK, 0.26, body);
  patch(pen, colourOf(kind, 46), body);
  oval(pen, colourOf(kind, 58), 0, -0.12, 0.74, 0.6);
  drawEyes(pen, Math.sin(yaw), Math.cos(yaw));
}

/** @type {(pen: Pen, x: number, y: number) => void} They look along (x, y). */
function drawEyes(pen, x, y) {
  for (const side of [-1, 1]) {
    const [u, v] = [0.34 * x + side * (0.33 - 0.06 * Math.abs(x)), 0.28 * y - 0.12];
    oval(pen, "#fff", u, v, 0.23, 0.28);
    oval(pen, INK, u + 0.08 * x, v + 0.1 * y, 0.13, 0.17);
  }
}
