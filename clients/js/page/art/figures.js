// Pictures of what moves, each of radius 1 around the pen's origin.

/** @import { Pen } from "./paint.js" */
import { colourOf, INK, line, oval, patch } from "./paint.js";

/**
 * @typedef {object} Pose
 * @property {number} yaw
 * @property {number} step From -1 to 1 as it walks.
 */

/** @typedef {(pen: Pen, kind: string, pose: Pose) => void} Figure */

/** @type {[RegExp, Figure][]} */
const FIGURES = [
  [/villager|merchant|guard|npc/i, drawPerson],
  [/\b(hen|chicken|bird)\b/i, drawBird],
];

/** @type {Figure} The picture is guessed from the kind. */
export function drawPawn(pen, kind, pose) {
  (FIGURES.find(([pattern]) => pattern.test(kind))?.[1] ?? drawCreature)(pen, kind, pose);
}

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

/** @type {Figure} A hat tells them from players. */
function drawPerson(pen, kind, pose) {
  drawPlayer(pen, kind, pose);
  const [colour, hat] = /guard/i.test(kind)
    ? ["#b6c0cf", "M-.92 -.5Q-.8 -1.3 -.1 -1.3L0 -1.7 .1 -1.3Q.8 -1.3 .92 -.5Z"]
    : ["#e7c27d", "M-1.25 -.55L-.6 -.85Q0 -1.7 .6 -.85L1.25 -.55Q0 -.35 -1.25 -.55Z"];
  line(pen, INK, 0.22, hat);
  patch(pen, colour, hat);
}

/** @type {Figure} */
function drawBird(pen, _kind, { yaw, step }) {
  const body = "M-1.2 -.7Q-.6 -.1 .1 -.3Q.1 -1.1 .6 -1.1T1.05 -.3Q1.1 .8 0 .8T-1.2 -.7Z";
  oval(pen, "#02061759", 0.1, 0.9, 1, 0.36);
  pen.scale(Math.sin(yaw) < 0 ? -1 : 1, 1);
  pen.rotate(0.1 * step);
  oval(pen, "#f43f5e", 0.58, -1.25, 0.3);
  patch(pen, "#f59e0b", "M1 -.85L1.55 -.6 1 -.4Z");
  line(pen, INK, 0.24, body);
  patch(pen, "#f8fafc", body);
  oval(pen, INK, 0.68, -0.68, 0.12);
}

/** @type {Figure} */
function drawCreature(pen, kind, { yaw, step }) {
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
