// The server's half of the codecs, with which tests make frames.

/** @import { Codec, Value } from "../../src/api.js" */
import { limit, MAX_U32 } from "../../src/wire/cursor.js";

/**
 * @param {Codec} codec
 * @param {Value} value
 */
export function encode(codec, value) {
  return Uint8Array.from(bytesOf(codec, value));
}

/**
 * @param {Codec} codec
 * @param {Value} value
 * @returns {number[]}
 */
function bytesOf(codec, value) {
  switch (codec.type) {
    case "bool":
      return typeof value === "boolean" ? [Number(value)] : refuse(value, "a boolean");
    case "u8":
    case "u16":
    case "u32": {
      const bits = Number(codec.type.slice(1));
      return fixed(whole(value, 0, 2 ** bits - 1), bits);
    }
    case "i8":
    case "i16":
    case "i32": {
      const bits = Number(codec.type.slice(1));
      return fixed(whole(value, -limit(bits) - 1, limit(bits)), bits);
    }
    case "var_uint":
      return varint(whole(value, 0, MAX_U32));
    case "var_int":
      return zigzag(whole(value, -(2 ** 31), 2 ** 31 - 1));
    case "var_uint64":
      return varint(whole(value, 0, 2n ** 64n - 1n));
    case "var_int64":
      return zigzag(whole(value, -(2n ** 63n), 2n ** 63n - 1n));
    case "bits":
      return fixed(whole(value, 0, 2 ** codec.bits - 1), codec.bits);
    case "enum":
      return fixed(whole(value, 0, codec.names.length - 1), codec.bits);
    case "f32":
      return fixed(toSingle(real(value)), 32);
    case "f16":
      return fixed(toHalf(real(value)), 16);
    case "quant": {
      const step = (codec.max - codec.min) / 2 ** codec.bits;
      return fixed(round((real(value) - codec.min) / step, 0, 2 ** codec.bits - 1), codec.bits);
    }
    case "unorm": {
      const top = 2 ** codec.bits - 1;
      return fixed(round(real(value) * top, 0, top), codec.bits);
    }
    case "snorm":
      return signed(real(value) * limit(codec.bits), codec.bits);
    case "angle": {
      const code = round((real(value) * 2 ** codec.bits) / (2 * Math.PI));
      return fixed(Number.isFinite(code) ? code : 0, codec.bits);
    }
    case "vec2":
    case "vec3": {
      const parts = items(value, codec.type === "vec2" ? 2 : 3);
      return parts.flatMap((part) => signed(real(part) / codec.scale, codec.bits));
    }
    case "quat3":
      return fixed(toQuat3(items(value, 4).map(real)), 32);
    case "tick_lo":
      return fixed(whole(value, 0, 2n ** 64n - 1n), 16);
    case "entity_ref":
      return varint(value === null ? 0n : whole(value, 0, MAX_U32) + 1n);
    case "str":
      if (typeof value !== "string") return refuse(value, "a string");
      return bytesOf({ type: "blob", max: codec.max }, new TextEncoder().encode(value));
    case "blob": {
      const bytes = octets(value, 0, codec.max);
      return [...varint(BigInt(bytes.length)), ...bytes];
    }
    case "bytes":
      return [...octets(value, codec.length, codec.length)];
    case "list": {
      const list = items(value, codec.min, codec.max);
      return [...varint(BigInt(list.length)), ...list.flatMap((it) => bytesOf(codec.of, it))];
    }
    default:
      throw new RangeError(`unknown codec ${JSON.stringify(codec)}`);
  }
}

/** @type {(value: Value, expected: string) => never} */
function refuse(value, expected) {
  const found = typeof value === "object" && value ? `a length of ${value.length}` : String(value);
  throw new RangeError(`expected ${expected}, found ${found}`);
}

/** @type {(value: Value) => number} */
function real(value) {
  return typeof value === "number" ? value : refuse(value, "a number");
}

/** @type {(value: Value, min: number | bigint, max: number | bigint) => bigint} */
function whole(value, min, max) {
  const isWhole = typeof value === "bigint" || (typeof value === "number" && value % 1 === 0);
  if (isWhole && min <= value && value <= max) return BigInt(value);
  return refuse(value, `a whole number from ${min} to ${max}`);
}

/** @type {(value: Value, min: number, max?: number) => Value[]} */
function items(value, min, max = min) {
  if (Array.isArray(value) && min <= value.length && value.length <= max) return value;
  return refuse(value, `an array of ${min} to ${max} items`);
}

/** @type {(value: Value, min: number, max: number) => Uint8Array} */
function octets(value, min, max) {
  if (value instanceof Uint8Array && min <= value.length && value.length <= max) return value;
  return refuse(value, `${min} to ${max} bytes`);
}

/**
 * Takes ties away from zero, and NaN to 0.
 * @param {number} value
 */
function round(value, min = -Infinity, max = Infinity) {
  return Math.min(Math.max(Math.sign(value) * Math.round(Math.abs(value)) || 0, min), max);
}

/** @type {(code: number | bigint, bits: number) => number[]} */
function fixed(code, bits) {
  const length = Math.ceil(bits / 8);
  return Array.from({ length }, (_, index) => Number((BigInt(code) >> BigInt(8 * index)) & 255n));
}

/** @type {(steps: number, bits: number) => number[]} */
function signed(steps, bits) {
  return fixed(round(steps, -limit(bits), limit(bits)), bits);
}

/** @type {(code: bigint) => number[]} */
function varint(code) {
  return code < 128n ? [Number(code)] : [Number(code & 127n) | 128, ...varint(code >> 7n)];
}

/** @param {bigint} value */
function zigzag(value) {
  return varint(value < 0n ? -2n * value - 1n : 2n * value);
}

/** @param {number} value */
function toSingle(value) {
  return Number.isNaN(value) ? 0x7fc00000 : new Uint32Array(Float32Array.of(value).buffer)[0];
}

/** @param {number} value */
function toHalf(value) {
  if (Number.isNaN(value)) return 0x7e00;
  // In units of the least subnormal, halved until 11 bits hold it. Each halving is exact.
  let [steps, exponent] = [Math.abs(value) * 2 ** 24, 0];
  for (; steps >= 2048 && exponent < 31; exponent++) steps /= 2;
  const even = steps % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  return sign | Math.min(exponent * 1024 + even, 0x7c00);
}

/** @param {number[]} quaternion */
function toQuat3(quaternion) {
  const [x, y, z, w] = quaternion;
  const length = Math.sqrt(x * x + y * y + z * z + w * w);
  const unit = length > 0 && length < Infinity ? quaternion.map((it) => it / length) : [0, 0, 0, 1];
  const sizes = unit.map(Math.abs);
  const index = sizes.indexOf(Math.max(...sizes));
  const sign = Math.sign(unit.splice(index, 1)[0]);
  const [a, b, c] = unit.map((it) => round(((sign * it) / Math.SQRT1_2) * 511) & 1023);
  return index | (a << 2) | (b << 12) | (c << 22);
}
