/** @import { Entity, ObjectView } from "../src/api.js" */

const MAX_BRIEF_LETTERS = 80;

/**
 * `brass_key` as `Brass key`.
 * @param {string} id
 */
export function spoken(id) {
  return id.replaceAll(/[_.]+/g, " ").replace(/^./u, (first) => first.toUpperCase());
}

/**
 * A map editor's ids are numbers, which say less than the definition's.
 * @param {ObjectView} object
 */
export function titleOf({ label, placement, definition }) {
  return label || spoken(/^\D+\d*$/.test(placement) ? placement : definition);
}

/**
 * A game's own value in a few words: `{"damage": 7, "runes": ["ice"]}` as `damage 7, runes (ice)`.
 * @param {unknown} value
 */
export function brief(value) {
  const letters = [...inWords(value ?? "", 0)];
  const isCut = letters.length > MAX_BRIEF_LETTERS;
  return letters.slice(0, MAX_BRIEF_LETTERS).join("") + (isCut ? "…" : "");
}

/** @type {(value: unknown, depth: number) => string} */
function inWords(value, depth) {
  if (typeof value === "number") return `${Number(value.toFixed(2))}`;
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  if (typeof value !== "object" || value === null) return `${value}`;
  const parts = Object.entries(value).map(
    ([key, it]) => (Array.isArray(value) ? "" : `${key} `) + inWords(it, depth + 1),
  );
  return depth === 0 ? parts.join(", ") : `(${parts.join(", ")})`;
}

/** @param {Entity} entity */
export function kindOf({ archetype, fields: { kind } }) {
  return (typeof kind === "string" && kind) || archetype.name;
}
