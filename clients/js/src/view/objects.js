/** @import { Content, Entity, ObjectState, ObjectView, Vec3 } from "../api.js" */
/** @import { Changes } from "../wire/replica.js" */
import { alongPath } from "./path.js";

/**
 * @typedef {Entity<{
 *   placement: string, definition: string, footprint: number[], layer: number, heights: number[],
 *   path: number[], path_speed: number, path_mode: number, "zoned.properties"?: string,
 *   state: string, value: number, revision: bigint, stamp_ms: bigint, respawn_at_ms: bigint,
 * }>} ObjectEntity
 *
 * @typedef {{ before?: ObjectView, after?: ObjectView }} Rebinding
 * How what is shown of one object has changed.
 */

/** @type {ObjectState} */
const NO_LOOK = {
  visual_variant: "",
  prompt: "",
  verbs: [],
  solid: false,
  interactable: false,
  present: true,
};

/** All else that can change follows from these. */
const RECORD = /** @type {const} */ (["state", "value", "revision", "stampMs", "respawnAtMs"]);

/** The objects to show, by placement id. */
export class Objects {
  /** @type {Map<string, ObjectView>} */
  bound = new Map();
  /** @type {Map<string, ObjectEntity>} Those whose respawn is still to come, present or not. */
  #waiting = new Map();

  /** On the server's clock. */
  get nextRespawnMs() {
    const deadlines = [...this.#waiting.values()].map((it) => Number(it.fields.respawn_at_ms));
    return deadlines.reduce((a, b) => Math.min(a, b), Infinity);
  }

  /**
   * @param {Changes} changes
   * @param {Content} content
   * @param {number} nowMs
   */
  follow({ left, entered, updated }, content, nowMs) {
    const gone = left.filter(isObject).flatMap(({ fields: { placement } }) => {
      this.#waiting.delete(placement);
      return this.#bind(placement, undefined);
    });
    const shown = [...entered, ...updated].filter(isObject);
    return [...gone, ...shown.flatMap((it) => this.#show(it, content, nowMs))];
  }

  /**
   * @param {Content} content
   * @param {number} nowMs
   */
  respawn(content, nowMs) {
    const due = [...this.#waiting.values()].filter((it) => it.fields.respawn_at_ms <= nowMs);
    return due.flatMap((it) => this.#show(it, content, nowMs));
  }

  /**
   * @param {ObjectEntity} entity
   * @param {Content} content
   * @param {number} nowMs
   */
  #show(entity, content, nowMs) {
    const { placement, respawn_at_ms } = entity.fields;
    if (respawn_at_ms > nowMs) this.#waiting.set(placement, entity);
    else this.#waiting.delete(placement);
    return this.#bind(placement, viewOf(entity, content, nowMs));
  }

  /**
   * @param {string} placement
   * @param {ObjectView | undefined} after
   * @returns {Rebinding[]}
   */
  #bind(placement, after) {
    const before = this.bound.get(placement);
    if (RECORD.every((key) => before?.[key] === after?.[key])) return [];
    if (after) this.bound.set(placement, after);
    else this.bound.delete(placement);
    return [{ before, after }];
  }
}

/**
 * @param {Entity} entity
 * @returns {entity is ObjectEntity}
 */
export function isObject(entity) {
  return entity.archetype.name === "object";
}

/**
 * @param {ObjectEntity} entity
 * @param {number} stampMs
 * @param {number} nowMs
 * @returns {Vec3}
 */
export function centreOf({ archetype, fields, segment }, stampMs, nowMs) {
  if (fields.path.length < 3) return { ...segment.origin };
  const codec = archetype.fields.find((field) => field.name === "path_mode")?.codec;
  const mode = codec?.type === "enum" ? codec.names[fields.path_mode] : "once";
  return alongPath(fields.path, mode, fields.path_speed, stampMs, nowMs);
}

/**
 * @param {ObjectEntity} entity
 * @param {Content} content
 * @param {number} nowMs
 * @returns {ObjectView | undefined}
 */
function viewOf({ id, fields }, content, nowMs) {
  const definition = lookUp(content.definitions, fields.definition);
  let { state, value } = fields;
  let [stampMs, respawnAtMs] = [Number(fields.stamp_ms), Number(fields.respawn_at_ms)];
  if (definition && respawnAtMs > 0 && respawnAtMs <= nowMs) {
    [state, value, stampMs, respawnAtMs] = [
      definition.initial_state,
      definition.initial_value,
      0,
      0,
    ];
  }

  const known = definition && lookUp(definition.states, state);
  const look =
    known ?? (definition && lookUp(definition.states, definition.initial_state)) ?? NO_LOOK;
  if (!look.present) return undefined;
  return {
    entity: id,
    placement: fields.placement,
    definition: fields.definition,
    isResolved: definition !== undefined,
    label: definition?.label ?? "",
    kind: definition?.kind ?? "",
    reach: definition?.reach ?? Infinity,
    footprint: fields.footprint,
    properties: propertiesOf(fields["zoned.properties"]),
    state,
    value,
    revision: fields.revision,
    stampMs,
    respawnAtMs,
    visualVariant: look.visual_variant,
    prompt: look.prompt,
    verbs: known?.verbs ?? [],
    solid: look.solid,
    interactable: known?.interactable ?? false,
  };
}

/**
 * @param {string | undefined} json Empty for an object without any, and missing from an older server.
 * @returns {Record<string, unknown>}
 */
function propertiesOf(json) {
  return json ? JSON.parse(json) : {};
}

/**
 * A designer may name a thing `constructor`.
 * @template T
 * @param {Record<string, T>} table
 * @param {string} key
 */
function lookUp(table, key) {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
