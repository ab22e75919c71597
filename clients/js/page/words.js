/** @import { Entity, ObjectView } from "../src/api.js" */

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

/** @param {Entity} entity */
export function kindOf({ archetype, fields: { kind } }) {
  return (typeof kind === "string" && kind) || archetype.name;
}
