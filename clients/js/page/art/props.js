// Pictures of objects. Each fills the unit square around the pen's origin, as its footprint.

/** @import { ObjectView } from "../../src/api.js" */
/** @import { Pen } from "./paint.js" */
import { drawItem, rock } from "./items.js";
import { fountain, hourglass, torch, tree } from "./landmarks.js";
import { chance, colourOf, glow, INK, line, oval, patch, slab } from "./paint.js";

/**
 * @typedef {object} Prop
 * @property {ObjectView} object
 * @property {boolean} isFresh Whether it is in its initial state.
 * @property {number} health Its value over its initial value, or 1.
 * @property {number} seconds
 *
 * @typedef {(pen: Pen, prop: Prop) => void} Picture
 */

/** @type {[RegExp, Picture][]} */
const PICTURES = [
  [/chest|coffer/, chest],
  [/door|gate|portcullis/, door],
  [/lever|switch|button/, lever],
  [/crate|barrel|box/, crate],
  [/platform|raft|lift|bridge|plate/, platform],
  [/checkpoint|goal|banner/, banner],
  [/pickup|coin|key|gem|potion|herb/, pickup],
  [/\btree/, tree],
  [/fountain/, fountain],
  [/hourglass/, hourglass],
  [/torch/, torch],
  [/node|\bore|rock|vein/, vein],
  [/\b(loot|sack|bag)\b/, sack],
];

/**
 * A world has no art, so the picture is guessed from the kind and the definition's id.
 * @param {ObjectView} object
 */
export function pictureOf({ kind, definition }) {
  const words = `${kind} ${definition}`.toLowerCase().replaceAll("_", " ");
  const draw = PICTURES.find(([pattern]) => pattern.test(words))?.[1] ?? block;
  return { draw, isFlat: draw === platform, isLong: draw === door, isScenery: draw === torch };
}

/** @type {(pen: Pen, colour: string, x: number, y: number, w: number, h: number, r?: number) => void} */
function inked(pen, colour, x, y, w, h, r = 0.07) {
  slab(pen, colour, x, y, w, h, r);
  line(pen, INK, 0.05);
}

/** @param {Pen} pen */
function shadow(pen) {
  slab(pen, "#0206174d", -0.44, -0.2, 1.05, 0.8, 0.18);
}

/** @type {Picture} */
function chest(pen, { isFresh, seconds }) {
  shadow(pen);
  if (isFresh) glow(pen, `rgb(251 191 36 / ${0.3 + 0.08 * Math.sin(2 * seconds)})`, 0, 0, 1.3);
  inked(pen, "#8a5127", -0.5, -0.1, 1, 0.58);
  if (isFresh) {
    inked(pen, "#bd7a3c", -0.5, -0.46, 1, 0.54, 0.16);
    slab(pen, "#dba05f", -0.4, -0.38, 0.8, 0.09, 0.04);
  } else {
    inked(pen, "#6b3d1c", -0.5, -0.66, 1, 0.46, 0.14);
    inked(pen, "#bd7a3c", -0.5, -0.26, 1, 0.4, 0.04);
    slab(pen, "#2a170b", -0.4, -0.19, 0.8, 0.25, 0.04);
  }
  for (const x of [-0.35, 0.24]) {
    slab(pen, "#f5c451", x, isFresh ? -0.435 : 0.165, 0.11, isFresh ? 0.89 : 0.29);
  }
  inked(pen, "#fde68a", -0.1, isFresh ? -0.04 : -0.72, 0.2, isFresh ? 0.25 : 0.16, 0.05);
}

/** @type {Picture} Its length is along X. */
function door(pen, { object }) {
  slab(pen, "#02061738", -0.5, -0.36, 1, 0.72);
  if (object.solid) {
    for (let x = -0.5; x < 0.49; x += 0.125) {
      slab(pen, x % 0.25 ? "#b0713a" : "#a06432", x, -0.32, 0.125, 0.64);
      line(pen, "#5b3517", 0.012);
    }
    for (const y of [-0.22, 0.12]) slab(pen, "#374151", -0.5, y, 1, 0.1);
    line(pen, INK, 0.03, "M-.5 -.32h1v.64h-1ZM0 -.32v.64");
    if (/lock/i.test(object.state)) {
      oval(pen, INK, 0, 0, 0.125, 0.25);
      oval(pen, "#fcd34d", 0, 0, 0.1, 0.2);
      oval(pen, INK, 0, 0, 0.03, 0.06);
    }
  }
  for (const x of [-0.52, 0.44]) {
    slab(pen, "#6b4423", x, -0.48, 0.08, 0.96, 0.02);
    line(pen, INK, 0.025);
  }
}

/** @type {Picture} */
function lever(pen, { isFresh }) {
  const tip = isFresh ? -0.42 : 0.42;
  oval(pen, "#0206174d", 0.08, 0.34, 0.66, 0.3);
  inked(pen, "#7b879c", -0.55, -0.05, 1.1, 0.5, 0.14);
  slab(pen, INK, -0.34, 0.1, 0.68, 0.14, 0.07);
  line(pen, INK, 0.22, `M0 .16L${tip} -.6`);
  line(pen, "#e2e8f0", 0.11, `M0 .16L${tip} -.6`);
  oval(pen, isFresh ? "#fb7185" : "#5eead4", tip, -0.6, 0.22);
  line(pen, INK, 0.06);
}

/** @type {Picture} */
function crate(pen, { isFresh, health }) {
  if (!isFresh) {
    const splinters = "M-.36 .22l.34 .12M.08 -.04l.3 -.2M-.3 -.24l.16 .12M.22 .3l.16 -.06";
    line(pen, INK, 0.17, splinters);
    line(pen, "#b98246", 0.1, splinters);
    return;
  }
  shadow(pen);
  inked(pen, "#85552a", -0.5, -0.3, 1, 0.8);
  inked(pen, "#d29b5b", -0.5, -0.56, 1, 0.84);
  slab(pen, "#a56f38", -0.36, -0.43, 0.72, 0.58);
  line(pen, "#d29b5b", 0.12, "M-.36 -.43L.36 .15M.36 -.43L-.36 .15");
  if (health < 1) line(pen, INK, 0.04, "M.1 -.55l-.1 .2 .12 .12 -.1 .16");
  if (health < 0.5) line(pen, INK, 0.04, "M-.5 .02l.2 -.06 .1 .16 .18 .02 .04 .3");
}

/** @type {Picture} */
function platform(pen) {
  slab(pen, "#0206174d", -0.46, -0.44, 1, 1, 0.05);
  for (let row = 0; row < 5; row++) {
    slab(pen, row % 2 ? "#a97845" : "#b98852", -0.5, row / 5 - 0.5, 1, 0.2, 0.04);
    line(pen, "#3f2712", 0.02);
  }
  line(pen, "#e7d3a8", 0.025, "M-.34 -.5v1M.34 -.5v1");
}

/** @type {Picture} */
function banner(pen, { isFresh, seconds }) {
  const [colour, wave] = [isFresh ? "#fda4af" : "#5eead4", 0.04 * Math.sin(4 * seconds)];
  oval(pen, `${colour}22`, 0, 0, 0.5);
  line(pen, `${colour}aa`, 0.02);
  oval(pen, "#0206174d", 0.02, 0.02, 0.12, 0.05);
  patch(pen, colour, `M0 -.62q.2 ${wave} .4 .13q-.2 ${0.08 + wave} -.4 .13Z`);
  line(pen, "#e2e8f0", 0.04, "M0 0v-.64");
}

/** @type {Picture} */
function pickup(pen, { object, seconds }) {
  const bob = Math.sin(2.4 * seconds + 9 * chance(object.placement));
  glow(pen, "#fde68a40", 0, 0, 1.7);
  oval(pen, "#02061759", 0, 0.5, 0.38 - 0.04 * bob, 0.15);
  pen.translate(0, -0.2 - 0.1 * bob);
  pen.scale(1.2, 1.2);
  drawItem(pen, object.definition);
}

/** @type {Picture} It lies slack once there is nothing to take. */
function sack(pen, { object, seconds }) {
  const cloth =
    "M-.13 -.28L-.24 -.54Q0 -.44 .24 -.54L.13 -.28Q.5 -.05 .48 .24T0 .48T-.48 .24T-.13 -.28Z";
  oval(pen, "#0206174d", 0.06, 0.4, 0.54, 0.18);
  if (object.interactable) {
    glow(pen, `rgb(251 191 36 / ${0.3 + 0.08 * Math.sin(2 * seconds)})`, 0, 0, 1.3);
  } else {
    pen.transform(1, 0, 0.3, 0.45, 0, 0.24);
  }
  line(pen, INK, 0.1, cloth);
  patch(pen, object.interactable ? "#c99a5b" : "#8a7050", cloth);
  line(pen, "#7a5530", 0.035, "M-.08 -.18q-.12 .12 -.14 .28M.08 -.18q.1 .1 .12 .2");
  inked(pen, "#fcd34d", -0.19, -0.34, 0.38, 0.12, 0.06);
}

/** @type {Picture} */
function vein(pen, { isFresh }) {
  const size = isFresh ? 1.12 : 0.55;
  pen.scale(size, size);
  oval(pen, "#0206174d", 0.08, 0.32, 0.54, 0.24);
  rock(pen, isFresh);
}

/** @type {Picture} */
function block(pen, { object: { definition, isResolved, solid, footprint }, isFresh }) {
  const shade = (/** @type {number} */ by) => (isResolved ? colourOf(definition, by) : "#64748b");
  const round = footprint.length === 1 ? 0.5 : 0.12;
  if (solid) {
    slab(pen, "#0206174d", -0.42, -0.38, 1, 1, round);
    inked(pen, shade(26), -0.5, -0.5, 1, 1, round);
    inked(pen, shade(42), -0.5, -0.66, 1, 1, round);
  } else {
    slab(pen, colourOf(definition, 50, 0.2), -0.5, -0.5, 1, 1, round);
    line(pen, shade(66), 0.04);
  }
  pen.translate(0, solid ? -0.16 : 0);
  patch(pen, isFresh ? "#ffffff66" : "#fff", "M0 -.22L.22 0 0 .22 -.22 0Z");
}
