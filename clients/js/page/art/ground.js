// Objects that are drawn as part of the ground, in world units, so that neighbours join up.

/** @import { ObjectView, Shape } from "../../src/api.js" */
/** @import { Pen } from "./paint.js" */
import { chance, extentOf, line, outline, slab } from "./paint.js";
import { pattern } from "./terrain.js";

/** @typedef {(pen: Pen, shape: Shape, seconds: number) => void} Ground */

/** @type {[RegExp, Ground][]} */
const GROUNDS = [
  [/\b(paving|road|floor)\b/, paving],
  [/\b(water|river|pond)\b/, water],
];

/** @param {ObjectView} object */
export function groundOf({ kind, definition, interactable }) {
  const words = `${kind} ${definition}`.toLowerCase().replaceAll("_", " ");
  return interactable ? undefined : GROUNDS.find(([names]) => names.test(words))?.[1];
}

const COBBLES = pattern(4, (pen) => {
  slab(pen, "#55574f", 0, 0, 4, 4);
  for (let row = 0; row < 8; row++) {
    for (let column = -1; column < 6; column++) {
      const shade = 39 + 7 * chance(`${(column + 6) % 6} ${row}`);
      const x = ((column + (row % 2) / 2) * 4) / 6;
      slab(pen, `hsl(40 13% ${shade}%)`, x + 0.025, row / 2 + 0.025, 4 / 6 - 0.05, 0.45, 0.14);
    }
  }
});

const RIPPLES = pattern(4, (pen) => {
  slab(pen, "#1e5f96", 0, 0, 4, 4);
  for (let row = 0; row < 6; row++) {
    const [x, y] = [0.1 + 2.8 * chance(`ripple ${row}`), 0.3 + (row * 4) / 6];
    line(pen, "#7dd3fc88", 0.05, `M${x} ${y}q.12 -.12 .25 0t.25 0t.25 0`);
  }
});

/** @type {Ground} */
function paving(pen, shape) {
  pen.fillStyle = COBBLES;
  pen.fill(outline([shape]));
}

/** @type {Ground} */
function water(pen, shape, seconds) {
  const [path, { x, z, width, depth }] = [outline([shape]), extentOf(shape)];
  const drift = (seconds / 4) % 4;
  pen.save();
  Object.assign(pen, { strokeStyle: "#8b8468", lineWidth: 0.36, lineJoin: "round" });
  pen.stroke(path);
  pen.clip(path);
  pen.translate(0, drift);
  pen.fillStyle = RIPPLES;
  pen.fillRect(x - width / 2, z - depth / 2 - drift, width, depth);
  pen.translate(0, -drift);
  Object.assign(pen, { strokeStyle: "#7dd3fc44", lineWidth: 0.4 });
  pen.stroke(path);
  pen.restore();
}
