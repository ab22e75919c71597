// The proto3 JSON form of the protocol's messages, in which a field at its default is left out.

/** @import { Credential, Intent, Payload } from "../api.js" */
/** @import { ItemsMessage } from "../wire/items.js" */
import { ZonedError } from "../error.js";

/**
 * @typedef {object} Reply
 * @property {number} [number]
 * @property {string} [refused]
 * @property {{ state?: string, value?: number, revision?: string }} [interacted]
 * @property {number} [reset]
 *
 * @typedef {object} FromGateway
 * @property {{ login?: string }} [welcome]
 * @property {{ hash?: string, json?: string }} [document]
 * @property {Uint8Array} [frame]
 * @property {string} [patch]
 * @property {Reply} [reply]
 * @property {{ id?: string, placement?: string, player?: string, reason?: string }} [event]
 * @property {{ kind?: string, payload?: string }} [game]
 * @property {ItemsMessage} [items]
 * @property {{ number?: number }} [pong]
 * @property {object} [paused]
 * @property {{ reason?: string, message?: string }} [closed]
 */

const PROTOCOL_VERSION = 1;
const MAX_KNOWN_DOCUMENTS = 64;
const MAX_NAME_BYTES = 128;
const MAX_PAYLOAD_BYTES = 8192;
/** Fits an f32, and is beyond any map. */
const MAX_COORDINATE = 1e30;

export const UTF8 = new TextEncoder();

/**
 * @param {Credential} credential
 * @param {string} resumeLogin
 * @param {Iterable<string>} hashes The most recently used last.
 */
export function hello(credential, resumeLogin, hashes) {
  const who = "token" in credential ? { token: credential.token } : { name: credential.name };
  const knownDocuments = [...hashes].slice(-MAX_KNOWN_DOCUMENTS);
  const protocolVersion = PROTOCOL_VERSION;
  const wishes = { wantsItems: true, wantsPatches: true };
  return { hello: { protocolVersion, ...who, resumeLogin, knownDocuments, ...wishes } };
}

// A gateway closes the session over a bad message, so these fail the one call instead.

/**
 * A copy, with nothing but its own keys.
 * @param {Intent} intent
 * @returns {Intent}
 */
export function checkedIntent(intent) {
  if (intent === null) return null;
  if (intent && "report" in intent) {
    const { x, y, z, yaw } = intent.report;
    const at = { x: finite(x), y: finite(y), z: finite(z) };
    return { report: yaw === undefined ? at : { ...at, yaw: finite(yaw) } };
  }
  if (intent && "target" in intent) {
    return { target: { x: finite(intent.target.x), z: finite(intent.target.z) } };
  }
  if (intent && "direction" in intent) {
    return { direction: { x: finite(intent.direction.x), z: finite(intent.direction.z) } };
  }
  throw new TypeError("an intent is {direction}, {target}, {report} or null");
}

/** @param {number} value */
function finite(value) {
  if (!Number.isFinite(value)) throw new RangeError(`a coordinate must be finite, not ${value}`);
  return Math.min(Math.max(value, -MAX_COORDINATE), MAX_COORDINATE);
}

/**
 * @param {string} what
 * @param {string} name
 */
export function checkedName(what, name) {
  if (typeof name === "string" && UTF8.encode(name).length <= MAX_NAME_BYTES) {
    return name.toWellFormed();
  }
  throw new RangeError(`a ${what} must be a string of at most ${MAX_NAME_BYTES} bytes`);
}

/** @param {Payload} payload */
export function toBase64(payload) {
  const bytes = typeof payload === "string" ? UTF8.encode(payload) : payload;
  if (!(bytes instanceof Uint8Array)) throw new TypeError("a payload is a Uint8Array or a string");
  if (bytes.length > MAX_PAYLOAD_BYTES) throw new ZonedError("payload_too_large");
  return btoa(String.fromCharCode(...bytes));
}

/** @param {string} text */
export function fromBase64(text) {
  return Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
}
