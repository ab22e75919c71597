/** @import { Codec, Value } from "../api.js" */
/** @import { Cursor } from "./cursor.js" */
import { limit, MAX_U32, toSigned } from "./cursor.js";

/**
 * @param {Cursor} cursor
 * @param {Codec} codec
 * @param {number} tick The frame's.
 * @returns {Value}
 */
export function readValue(cursor, codec, tick) {
  switch (codec.type) {
    case "bool":
      return readBelow(cursor, 1, 2) === 1;
    case "u8":
    case "u16":
    case "u32":
      return cursor.unsigned(Number(codec.type.slice(1)));
    case "i8":
    case "i16":
    case "i32":
      return cursor.signed(Number(codec.type.slice(1)));
    case "var_uint":
      return cursor.varint(MAX_U32);
    case "var_int": {
      const code = cursor.varint(MAX_U32);
      return (code >>> 1) ^ -(code & 1);
    }
    case "var_uint64":
      return cursor.varint64();
    case "var_int64": {
      const code = cursor.varint64();
      return (code >> 1n) ^ -(code & 1n);
    }
    case "bits":
      return readBelow(cursor, codec.bits, 2 ** codec.bits);
    case "enum":
      return readBelow(cursor, codec.bits, codec.names.length);
    case "f32":
      return cursor.f32();
    case "f16":
      return fromHalf(cursor.unsigned(16));
    case "quant":
      return readQuant(cursor, codec.min, codec.max, codec.bits);
    case "unorm":
      return cursor.unsigned(codec.bits) / (2 ** codec.bits - 1);
    case "snorm":
      return Math.max(cursor.signed(codec.bits) / limit(codec.bits), -1);
    case "angle":
      return (cursor.signed(codec.bits) * (2 * Math.PI)) / 2 ** codec.bits;
    case "vec2":
    case "vec3": {
      const length = codec.type === "vec2" ? 2 : 3;
      return Array.from({ length }, () => cursor.signed(codec.bits) * codec.scale);
    }
    case "quat3":
      return fromQuat3(cursor.unsigned(32));
    case "tick_lo":
      return Math.max(tick - ((tick - cursor.unsigned(16)) & 0xffff), 0);
    case "entity_ref": {
      const code = cursor.varint(MAX_U32 + 1);
      return code === 0 ? null : code - 1;
    }
    case "str":
      return cursor.text(codec.max);
    case "blob":
      return cursor.bytes(cursor.varint(codec.max));
    case "bytes":
      return cursor.bytes(codec.length);
    case "list": {
      const length = cursor.varint(codec.max);
      if (length < codec.min) throw new RangeError(`a list has fewer than ${codec.min} items`);
      if (length > cursor.remaining) throw new RangeError("a list is cut short");
      return Array.from({ length }, () => readValue(cursor, codec.of, tick));
    }
    default:
      throw new RangeError(`unknown codec ${JSON.stringify(codec)}`);
  }
}

/**
 * @param {Cursor} cursor
 * @param {number} min
 * @param {number} max
 * @param {number} bits
 */
export function readQuant(cursor, min, max, bits) {
  return min + cursor.unsigned(bits) * ((max - min) / 2 ** bits);
}

/**
 * @param {Cursor} cursor
 * @param {number} bits
 * @param {number} end
 */
function readBelow(cursor, bits, end) {
  const code = cursor.unsigned(bits);
  if (code >= end) throw new RangeError(`the code ${code} is not below ${end}`);
  return code;
}

/** @param {number} code */
function fromHalf(code) {
  const [sign, exponent, fraction] = [code >> 15 ? -1 : 1, (code >> 10) & 31, code & 1023];
  if (exponent === 31) return fraction === 0 ? sign * Infinity : NaN;
  const steps = exponent === 0 ? fraction : (1024 + fraction) * 2 ** (exponent - 1);
  return (sign * steps) / 2 ** 24;
}

/** @param {number} code */
function fromQuat3(code) {
  const kept = [2, 12, 22].map((at) => (toSigned((code >>> at) & 1023, 10) / 511) * Math.SQRT1_2);
  const [a, b, c] = kept;
  kept.splice(code & 3, 0, Math.sqrt(Math.max(0, 1 - (a * a + b * b + c * c))));
  return kept;
}
