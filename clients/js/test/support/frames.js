// Writes frames in the vectors' schema, for a zone of 64 by 32 that ticks every 50 ms.

import { encode } from "./encode.js";
import { vectors } from "./vectors.js";

export const { "schema-1": SCHEMA, "content-1": CONTENT } = vectors("session").documents;
export const EPOCH_MS = 1_800_000_000_000;

const [MIN, MAX] = [
  [0, -8192, 0],
  [64, 8192, 32],
];
const ALL = 2 ** 32 - 1;
const UNBOUNDED = [-Infinity, Infinity];
const DEFAULTS = {
  player: { name: "ann", yaw: 0, radius: 0.5, steered: 0, corrected: 0, speed: 6 },
  owner: { world_states: ALL, layers: ALL, heights: UNBOUNDED, items: [], counts: [] },
  object: { placement: "mint", definition: "herb", footprint: [0.5], layer: 0, heights: UNBOUNDED },
  path: { path: [], path_speed: 0, path_mode: 0 },
  record: { state: "available", value: 0, revision: 0, stamp_ms: 0, respawn_at_ms: 0 },
};

const varint = (value) => [...encode({ type: "var_uint64" }, value)];
const text = (value) => [...encode({ type: "str", max: 128 }, value)];
const along = (axis, value) => [
  ...encode({ type: "quant", min: MIN[axis], max: MAX[axis], bits: 24 }, value),
];

function flat([x, z], velocity = [0, 0]) {
  const speeds = encode({ type: "vec2", scale: 12 / 32767, bits: 16 }, velocity);
  return [...along(0, x), ...along(2, z), ...speeds];
}

function fields(archetype, isSent, given) {
  const values = Object.assign({}, ...Object.values(DEFAULTS), given);
  const sent = SCHEMA.archetypes[archetype].fields.filter(isSent);
  return sent.flatMap((field) => [...encode(field.codec, values[field.name])]);
}

const isShared = (field) => field.section !== "owner";

export const frame = (ticks, ...records) => Uint8Array.from([...varint(ticks), ...records.flat()]);
export const leave = (id) => [1, id];
export const turn = (id, at, velocity) => [2, id, ...flat(at, velocity)];
export const own = (values) => [4, 0, 7, ...fields(0, (it) => !isShared(it), values)];
export const clock = (timeMs) => [5, ...varint(timeMs)];
export const record = (id, values) => [
  9,
  id,
  ...fields(1, (it) => it.section === "public", values),
];

export function player(id, name, at, velocity) {
  return [0, id, 0, 0, ...flat(at, velocity), ...fields(0, isShared, { name })];
}

export function object(id, [x, z], values) {
  return [0, id, 1, ...along(0, x), ...along(1, 0), ...along(2, z), ...fields(1, isShared, values)];
}

/** Entity 0 is the avatar. */
export function reset(
  { zone = "town", tick = 0, timeMs = EPOCH_MS, at = [16, 8], ...owned } = {},
  ...records
) {
  const names = [zone, "schema", "content"].flatMap(text);
  const bounds = [...MIN, ...MAX].flatMap((it) => [...encode({ type: "f32" }, it)]);
  const header = [...varint(tick), ...varint(timeMs), 50, ...names, ...bounds, 0];
  return frame(0, header, player(0, "ann", at), own(owned), ...records);
}
