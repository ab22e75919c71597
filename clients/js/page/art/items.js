// Pictures of small things, each about one unit across and centred on the pen's origin.

/** @import { Pen } from "./paint.js" */
import { colourOf, INK, line, oval, patch, slab } from "./paint.js";

/** @type {[RegExp, (pen: Pen, id: string) => void][]} */
const PICTURES = [
  [/key/, key],
  [/gold|coin|medal/, coin],
  [/copper|iron|\bore|stone|rock/, (pen) => rock(pen, true)],
  [/plank|wood|\blog/, plank],
  [/potion|flask|elixir/, potion],
  [/herb|leaf|plant/, leaf],
];

/**
 * A world has no art, so the picture is guessed from the name.
 * @param {Pen} pen
 * @param {string} id
 */
export function drawItem(pen, id) {
  const words = id.toLowerCase().replaceAll("_", " ");
  (PICTURES.find(([pattern]) => pattern.test(words))?.[1] ?? gem)(pen, id);
}

/** @type {(pen: Pen, colour: string, path: string) => void} */
function solid(pen, colour, path) {
  line(pen, INK, 0.1, path);
  patch(pen, colour, path);
}

/** @param {Pen} pen */
function coin(pen) {
  oval(pen, INK, 0, 0, 0.45);
  oval(pen, "#fcd34d", 0, 0, 0.4);
  oval(pen, "#eaa21b", 0, 0, 0.28);
  patch(pen, "#fef3c7", "M0 -.2L.06 -.06 .2 0 .06 .06 0 .2 -.06 .06 -.2 0 -.06 -.06Z");
}

/** @param {Pen} pen */
function key(pen) {
  const path = "M-.08 -.08L.33 .33l-.11 .11M.16 .16l-.1 .1M-.08 -.08a.16 .16 0 1 0 -.01 .01";
  line(pen, INK, 0.21, path);
  line(pen, "#f5c46b", 0.11, path);
}

/** @param {Pen} pen */
function plank(pen) {
  solid(pen, "#c68a4e", "M-.44 .18L.24 -.4 .44 -.17 -.24 .41Z");
  line(pen, "#8a5a2b", 0.035, "M-.26 .16L.06 -.11M-.06 .16L.28 -.13");
}

/** @type {(pen: Pen, id: string) => void} */
function potion(pen, id) {
  solid(pen, "#dbeafe", "M-.1 -.34h.2v.16a.3 .3 0 1 1 -.2 0Z");
  patch(pen, colourOf(id, 58), "M-.25 .04h.5a.25 .25 0 1 1 -.5 0Z");
  slab(pen, "#b7793f", -0.12, -0.45, 0.24, 0.14, 0.04);
}

/** @param {Pen} pen */
function leaf(pen) {
  solid(pen, "#6ee7a0", "M-.3 .3Q-.46 -.36 .36 -.36Q.36 .46 -.3 .3Z");
  line(pen, "#15803d", 0.05, "M-.38 .38L.16 -.16");
}

/** @type {(pen: Pen, id: string) => void} */
function gem(pen, id) {
  const shade = (/** @type {number} */ lightness) =>
    /ruby/i.test(id) ? `hsl(348 85% ${lightness}%)` : colourOf(id, lightness);
  solid(pen, shade(48), "M-.22 -.32h.44L.42 -.08 0 .42 -.42 -.08Z");
  patch(pen, shade(70), "M-.22 -.32h.44L.42 -.08h-.84Z");
  patch(pen, shade(60), "M-.16 -.08h.32L0 .42Z");
  patch(pen, shade(86), "M0 -.32L.16 -.08h-.32Z");
}

/** @type {(pen: Pen, hasOre: boolean) => void} */
export function rock(pen, hasOre) {
  solid(pen, "#5b6679", "M-.46 .28L-.4 -.12 -.14 -.42 .2 -.38 .44 -.06 .46 .28 .2 .42 -.24 .42Z");
  patch(pen, "#8d99ad", "M-.4 -.12L-.14 -.42 .2 -.38 .44 -.06 .12 .06 -.16 .04Z");
  patch(pen, "#485265", "M.12 .06L.44 -.06 .46 .28 .2 .42Z");
  if (!hasOre) return;
  patch(pen, "#fb923c", "M-.2 -.2l.12 -.1 .1 .1 -.1 .1ZM.1 -.14l.1 -.08 .08 .1 -.1 .06Z");
  patch(pen, "#fdba74", "M-.28 .18l.1 -.08 .1 .1 -.1 .08ZM.2 .2l.08 -.08 .07 .08 -.07 .08Z");
}
