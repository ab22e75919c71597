import assert from "node:assert/strict";
import { test } from "node:test";
import { Cursor } from "../src/wire/cursor.js";
import { readValue } from "../src/wire/decode.js";
import { encode } from "./support/encode.js";
import { bytes, valueIn, vectors } from "./support/vectors.js";

function decode(codec, encoded, tick = 0) {
  const cursor = new Cursor(encoded);
  const value = readValue(cursor, codec, tick);
  if (cursor.remaining > 0) throw new RangeError(`bytes are left over after a ${codec.type}`);
  return value;
}

const { tick, values, invalid } = vectors("codecs");

test("every codec encodes and decodes the vectors bit for bit", () => {
  assert.ok(values.length > 100);
  for (const { codec, input, hex, decodes } of values) {
    const about = JSON.stringify({ codec, input });
    assert.deepEqual(encode(codec, valueIn(codec, input)), bytes(hex), about);
    assert.deepEqual(decode(codec, bytes(hex), tick), valueIn(codec, decodes), about);
  }
});

test("bytes that are invalid, cut short or too long are refused", () => {
  const cut = values.map(({ codec, hex }) => ({ codec, hex: hex.slice(0, -2) }));
  const long = values.map(({ codec, hex }) => ({ codec, hex: `${hex}00` }));
  for (const { codec, hex } of [...invalid, ...cut, ...long]) {
    assert.throws(() => decode(codec, bytes(hex), tick), RangeError, `${codec.type} ${hex}`);
  }
});

test("every half float comes back as it was", () => {
  for (let code = 0; code < 2 ** 16; code++) {
    const half = Uint8Array.of(code & 255, code >> 8);
    const value = decode({ type: "f16" }, half);
    if (!Number.isNaN(value)) assert.deepEqual(encode({ type: "f16" }, value), half);
  }
});

test("a tick's low bits never decode to before tick 0", () => {
  assert.equal(decode({ type: "tick_lo" }, bytes("0900"), 5), 0);
});

test("a value that does not fit its codec is refused, and the error says why", () => {
  const cases = [
    [{ type: "u8" }, 256, "expected a whole number from 0 to 255, found 256"],
    [{ type: "i16" }, 0.5, "expected a whole number from -32768 to 32767, found 0.5"],
    [{ type: "f32" }, "1", "expected a number, found 1"],
    [{ type: "str", max: 3 }, "zoë", "expected 0 to 3 bytes, found a length of 4"],
    [{ type: "quat3" }, [1], "expected an array of 4 to 4 items, found a length of 1"],
    [{ type: "u128" }, 1, 'unknown codec {"type":"u128"}'],
  ];
  for (const [codec, value, message] of cases) {
    assert.throws(() => encode(codec, value), { name: "RangeError", message });
  }
});
