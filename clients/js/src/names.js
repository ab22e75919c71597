/** @import { Entity } from "./api.js" */

/**
 * An older server sends no display name at all.
 * @param {Entity} player
 */
export function displayNameOf({ fields }) {
  return String(fields["zoned.display_name"] || fields.name);
}
