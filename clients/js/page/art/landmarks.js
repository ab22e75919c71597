// Pictures of objects that stand taller than their footprint, which is the unit square.

/** @import { Picture } from "./props.js" */
import { chance, glow, INK, line, oval, patch, slab } from "./paint.js";

/** @type {Picture} */
export function tree(pen, { object, isFresh, seconds }) {
  if (!isFresh) {
    oval(pen, "#6b4423", 0, 0.08, 0.26, 0.2);
    line(pen, INK, 0.04);
    oval(pen, "#d9ad72", 0, 0, 0.24, 0.16);
    return;
  }
  const roll = chance(object.placement);
  oval(pen, "#0206174d", 0.14, 0.26, 0.76, 0.32);
  slab(pen, "#6b4423", -0.15, -0.4, 0.3, 0.8, 0.08);
  line(pen, INK, 0.05);
  pen.translate(0.02 * Math.sin(1.3 * seconds + 9 * roll), 0);
  const crown = [
    [-0.42, -0.5, 0.42],
    [0.42, -0.5, 0.42],
    [0, -0.46, 0.44],
    [0, -0.92, 0.5],
  ];
  const leaves = (/** @type {number} */ by) => `hsl(${95 + 35 * roll} 46% ${by}%)`;
  for (const [x, y, radius] of crown) oval(pen, INK, x, y, radius + 0.04);
  for (const [x, y, radius] of crown) oval(pen, leaves(31), x, y, radius);
  for (const [x, y, radius] of crown) oval(pen, leaves(41), x - 0.05, y - 0.08, 0.76 * radius);
  oval(pen, leaves(54), -0.16, -1.12, 0.18, 0.12);
}

/** @type {Picture} */
export function fountain(pen, { seconds }) {
  oval(pen, "#0206174d", 0.05, 0.07, 0.52);
  oval(pen, "#b6c0cf", 0, 0, 0.5);
  line(pen, INK, 0.02);
  oval(pen, "#2f86c4", 0, 0, 0.41);
  line(pen, "#525f76", 0.025);
  for (const start of [0, 1 / 3, 2 / 3]) {
    const age = (seconds / 3 + start) % 1;
    oval(pen, "transparent", 0, 0, 0.1 + 0.3 * age);
    line(pen, `rgb(224 242 254 / ${0.7 * (1 - age)})`, 0.012);
  }
  slab(pen, "#93a1b5", -0.05, -0.2, 0.1, 0.25, 0.03);
  line(pen, INK, 0.015);
  oval(pen, "#b6c0cf", 0, -0.2, 0.13, 0.06);
  line(pen, INK, 0.015);
  line(pen, "#e0f2fecc", 0.02, "M-.24 -.02Q-.14 -.56 0 -.22Q.14 -.56 .24 -.02");
}

/** @type {Picture} */
export function hourglass(pen) {
  const glass =
    "M-.28 -.8Q-.28 -.42 -.04 -.3Q-.28 -.18 -.28 .2h.56Q.28 -.18 .04 -.3Q.28 -.42 .28 -.8Z";
  glow(pen, "#67e8f94d", 0, -0.2, 1.5);
  oval(pen, "#64748b", 0, 0.24, 0.5, 0.26);
  line(pen, INK, 0.05);
  line(pen, INK, 0.08, glass);
  patch(pen, "#a5f3fc", glass);
  patch(pen, "#f59e0b", "M-.19 -.52h.38L0 -.3ZM-.26 .2L0 -.08 .26 .2Z");
  for (const y of [-0.9, 0.17]) {
    slab(pen, "#bd7a3c", -0.36, y, 0.72, 0.12, 0.05);
    line(pen, INK, 0.04);
  }
}

/** @type {Picture} */
export function torch(pen, { object, seconds }) {
  const flicker = Math.sin(9 * seconds + 40 * chance(object.placement));
  glow(pen, "#fb923c47", 0, -0.6, 4.6 + 0.2 * flicker);
  slab(pen, "#6b4423", -0.14, -0.7, 0.28, 1.2, 0.08);
  line(pen, INK, 0.08);
  patch(pen, "#fb923c", `M0 -.5Q-.75 -.8 ${0.1 * flicker} -1.75Q.75 -.8 0 -.5Z`);
  oval(pen, "#fef08a", 0, -0.85, 0.17, 0.26);
}
