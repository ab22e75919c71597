import { readFileSync } from "node:fs";

/** @param {string} name */
export function vectors(name) {
  return JSON.parse(readFileSync(new URL(`../../../../vectors/${name}.json`, import.meta.url)));
}

/** @param {string} hex */
export function bytes(hex) {
  return new Uint8Array(Buffer.from(hex, "hex"));
}

/** A value as the vectors write it, in the client's form. */
export function valueIn(codec, written) {
  if (codec.type === "str") return written;
  if (codec.type === "blob" || codec.type === "bytes") return bytes(written);
  if (codec.type.endsWith("64")) return BigInt(written);
  if (Array.isArray(written)) return written.map((item) => valueIn(codec.of ?? codec, item));
  return typeof written === "string" ? Number(written) : written;
}

/** Numbers from 0 to 1, the same on every run. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
