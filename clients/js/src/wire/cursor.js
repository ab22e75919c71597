const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export const MAX_U32 = 2 ** 32 - 1;

/** Reads the protocol's primitives, and throws a `RangeError` where the bytes hold none. */
export class Cursor {
  #bytes;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  get remaining() {
    return this.#bytes.length - this.#at;
  }

  byte() {
    if (this.remaining < 1) throw new RangeError("the bytes are cut short");
    return this.#bytes[this.#at++];
  }

  /**
   * A copy, so that a value does not keep its whole frame alive.
   * @param {number} length
   */
  bytes(length) {
    if (this.remaining < length) throw new RangeError("the bytes are cut short");
    this.#at += length;
    return new Uint8Array(this.#bytes.subarray(this.#at - length, this.#at));
  }

  /** @param {number} bits */
  unsigned(bits) {
    let value = 0;
    for (let shift = 0; shift < bits; shift += 8) value += this.byte() * 2 ** shift;
    return value;
  }

  /** @param {number} bits */
  signed(bits) {
    return toSigned(this.unsigned(bits), bits);
  }

  f32() {
    return new DataView(this.bytes(4).buffer).getFloat32(0, true);
  }

  varint(max = Number.MAX_SAFE_INTEGER) {
    let value = 0;
    for (let shift = 0; shift < 70; shift += 7) {
      const byte = this.byte();
      value += (byte & 127) * 2 ** shift;
      if (value > max) throw new RangeError(`a varint is over ${max}`);
      if (byte < 128) return value;
    }
    throw new RangeError("a varint is over 10 bytes");
  }

  varint64() {
    let value = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.byte();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128 && value < 2n ** 64n) return value;
    }
    throw new RangeError("a varint is over 64 bits");
  }

  text(maxBytes = MAX_U32) {
    const bytes = this.bytes(this.varint(maxBytes));
    try {
      return UTF8.decode(bytes);
    } catch {
      throw new RangeError("a text is not UTF-8");
    }
  }
}

/**
 * @param {number} code
 * @param {number} bits
 */
export function toSigned(code, bits) {
  return code < 2 ** (bits - 1) ? code : code - 2 ** bits;
}

/**
 * The greatest signed code.
 * @param {number} bits
 */
export function limit(bits) {
  return 2 ** (bits - 1) - 1;
}
