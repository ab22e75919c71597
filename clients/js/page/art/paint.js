// Strokes that all the pictures are made of. A pen's Y is the world's Z.

/** @import { Point, Shape } from "../../src/api.js" */
/** @typedef {CanvasRenderingContext2D} Pen */

export const TAU = 2 * Math.PI;
export const INK = "#111827";
const SEED = 1;

/**
 * From 0 to 1, and always the same for the same text.
 * @param {string} text
 */
export function chance(text) {
  let hash = SEED;
  for (const letter of text) hash = Math.imul(hash ^ (letter.codePointAt(0) ?? 0), 16777619);
  hash = Math.imul(hash ^ (hash >>> 15), 2246822507);
  return ((hash ^ (hash >>> 13)) >>> 0) / 2 ** 32;
}

/**
 * Any hue but the lawn's.
 * @param {string} name
 */
export function colourOf(name, lightness = 66, alpha = 1) {
  return `hsl(${Math.round(185 + 225 * chance(name))} 74% ${lightness}% / ${alpha})`;
}

/** @type {(pen: Pen, colour: string, x: number, y: number, rx: number, ry?: number) => void} */
export function oval(pen, colour, x, y, rx, ry = rx) {
  pen.beginPath();
  pen.ellipse(x, y, Math.abs(rx), Math.abs(ry), 0, 0, TAU);
  pen.fillStyle = colour;
  pen.fill();
}

/** @type {(pen: Pen, colour: string, x: number, y: number, w: number, h: number, r?: number) => void} */
export function slab(pen, colour, x, y, w, h, r = 0) {
  pen.beginPath();
  pen.roundRect(x, y, w, h, r);
  pen.fillStyle = colour;
  pen.fill();
}

/** @type {(pen: Pen, colour: string, path: string) => void} Fills an SVG path. */
export function patch(pen, colour, path) {
  pen.fillStyle = colour;
  pen.fill(new Path2D(path));
}

/** @type {(pen: Pen, colour: string, width: number, path?: string) => void} Or the last shape. */
export function line(pen, colour, width, path) {
  Object.assign(pen, {
    strokeStyle: colour,
    lineWidth: width,
    lineCap: "round",
    lineJoin: "round",
  });
  if (path) pen.stroke(new Path2D(path));
  else pen.stroke();
}

/** @type {(pen: Pen, colour: string, x: number, y: number, radius: number) => void} */
export function glow(pen, colour, x, y, radius) {
  const light = pen.createRadialGradient(x, y, 0, x, y, radius);
  light.addColorStop(0, colour);
  light.addColorStop(1, "transparent");
  pen.save();
  pen.globalCompositeOperation = "lighter";
  pen.fillStyle = light;
  pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
  pen.restore();
}

/**
 * One outline for many shapes. All wind one way, so that overlaps fill.
 * @param {Shape[]} shapes
 */
export function outline(shapes) {
  const path = new Path2D();
  for (const shape of shapes) {
    if (shape.type === "circle") {
      path.moveTo(shape.centre[0] + shape.radius, shape.centre[1]);
      path.arc(...shape.centre, shape.radius, 0, TAU);
      continue;
    }
    const corners = cornersOf(shape);
    if (corners.length === 0) continue;
    // `closePath` takes longer the longer the path is.
    path.moveTo(...corners[corners.length - 1]);
    for (const corner of corners) path.lineTo(...corner);
  }
  return path;
}

/**
 * The middle and the size of the upright box around a shape.
 * @param {Shape} shape
 */
export function extentOf(shape) {
  const points = shape.type === "circle" ? [shape.centre] : cornersOf(shape);
  const rim = shape.type === "circle" ? shape.radius : 0;
  const [[x, width], [z, depth]] = [0, 1].map((axis) => {
    const values = points.map((point) => point[axis]);
    const [min, max] = [Math.min(...values), Math.max(...values)];
    return [(min + max) / 2, max - min + 2 * rim];
  });
  return { x, z, width, depth };
}

/**
 * @param {Shape} shape
 * @returns {Point[]}
 */
function cornersOf(shape) {
  if (shape.type === "box") {
    return [shape.min, [shape.max[0], shape.min[1]], shape.max, [shape.min[0], shape.max[1]]];
  }
  if (shape.type === "rotated_box") {
    const [[x, z], [w, d], [cos, sin]] = [shape.centre, shape.half, shape.axis];
    /** @type {(u: number, v: number) => Point} */
    const corner = (u, v) => [x + u * cos - v * sin, z + u * sin + v * cos];
    return [corner(-w, -d), corner(w, -d), corner(w, d), corner(-w, d)];
  }
  if (shape.type !== "triangle") return [];
  const [a, b, c] = shape.corners;
  return (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]) ? [a, b, c] : [a, c, b];
}
