/** @import { Content, Entity, Motion, Schema, Section, Value, Vec3, Zone } from "../api.js" */
import { Cursor, limit, MAX_U32 } from "./cursor.js";
import { readQuant, readValue } from "./decode.js";

/**
 * @typedef {{ zone: Zone, schema: Schema, content: Content, avatar: number }} Header
 * What a reset frame says, which holds until the next.
 *
 * @typedef {{ header: Header, tick: number, timeMs: number }} Stamp
 * Where and when a frame is from.
 *
 * @typedef {(hash: string) => string | undefined} Documents
 */

/** The kind of a change is `CHANGE` plus its group mask. */
const Kind = { ENTER: 0, LEAVE: 1, TURN: 2, SEGMENT: 3, OWNER: 4, CLOCK: 5, CHANGE: 8 };
const POSITION_BITS = 24;
const AXES = /** @type {const} */ (["x", "y", "z"]);

/** One frame, read whole before anything is changed, so that a damaged one changes nothing. */
export class Frame {
  /** @type {Map<number, Entity | undefined>} Each entity that it names, as it leaves it. */
  entities = new Map();
  /** @type {Set<number>} */
  entered = new Set();
  /** @type {Header} */
  header;
  tick = 0;
  timeMs = 0;
  #cursor;
  /** @type {ReadonlyMap<number, Entity>} */
  #before;

  /**
   * @param {Uint8Array} bytes
   * @param {Stamp | undefined} last
   * @param {ReadonlyMap<number, Entity>} entities
   * @param {Documents} documents
   */
  constructor(bytes, last, entities, documents) {
    this.#cursor = new Cursor(bytes);
    const ticks = this.#cursor.varint();
    this.isReset = ticks === 0;
    this.#before = this.isReset ? new Map() : entities;
    if (this.isReset) {
      this.tick = this.#cursor.varint();
      this.timeMs = this.#cursor.varint();
      this.header = readHeader(this.#cursor, documents);
    } else {
      if (!last) throw new RangeError("the first frame is not a reset");
      this.tick = last.tick + ticks;
      this.timeMs = last.timeMs + ticks * last.header.zone.tickMs;
      this.header = last.header;
    }
    while (this.#cursor.remaining > 0) this.#record(this.#cursor.varint(Kind.CHANGE + 255));

    const avatar = this.#find(this.header.avatar);
    if (avatar?.archetype.name !== "player") throw new RangeError("the avatar is not in view");
    const missing = avatar.archetype.fields.find((field) => !(field.name in avatar.fields));
    if (missing) throw new RangeError(`the avatar lacks its field ${missing.name}`);
  }

  /** @param {number} id */
  #find(id) {
    return this.entities.has(id) ? this.entities.get(id) : this.#before.get(id);
  }

  /** @param {number} kind */
  #record(kind) {
    if (kind === Kind.CLOCK) {
      this.timeMs = this.#cursor.varint();
      return;
    }
    if (kind > Kind.CLOCK && kind <= Kind.CHANGE)
      throw new RangeError(`unknown record kind ${kind}`);
    const id = this.#cursor.varint(MAX_U32);
    const entity = this.#find(id);
    if (kind === Kind.ENTER && entity) throw new RangeError(`entity ${id} enters twice`);
    if (kind !== Kind.ENTER && !entity) throw new RangeError(`entity ${id} is not in view`);
    this.entities.set(id, entity ? this.#update(kind, entity) : this.#enter(id));
  }

  /**
   * @param {number} id
   * @returns {Entity}
   */
  #enter(id) {
    const number = this.#cursor.byte();
    const archetype = this.header.schema.archetypes.at(number);
    if (!archetype) throw new RangeError(`unknown archetype ${number}`);
    const segment = archetype.motion ? this.#segment(archetype.motion) : this.#place();
    /** @type {Record<string, Value>} */
    const fields = Object.create(null);
    for (const { name, section, codec } of archetype.fields) {
      if (section !== "owner") fields[name] = readValue(this.#cursor, codec, this.tick);
    }
    this.entered.add(id);
    return { id, archetype, segment, fields };
  }

  /**
   * @param {number} kind
   * @param {Entity} entity
   * @returns {Entity | undefined}
   */
  #update(kind, entity) {
    if (kind === Kind.LEAVE) return undefined;
    if (kind === Kind.OWNER) return this.#change(entity, "owner", this.#cursor.byte());
    if (kind > Kind.CHANGE) return this.#change(entity, "public", kind - Kind.CHANGE);
    const { motion } = entity.archetype;
    if (!motion) throw new RangeError(`entity ${entity.id} moves, but has no motion`);
    const segment = kind === Kind.TURN ? this.#flat(motion, 0) : this.#segment(motion);
    return { ...entity, segment };
  }

  /**
   * @param {Entity} entity
   * @param {Section} section
   * @param {number} mask 0 forgets the section.
   * @returns {Entity}
   */
  #change(entity, section, mask) {
    /** @type {Record<string, Value>} */
    const fields = Object.assign(Object.create(null), entity.fields);
    let unread = mask;
    for (const field of entity.archetype.fields) {
      if (field.section !== section) continue;
      if (mask === 0) delete fields[field.name];
      if (!(mask & (1 << field.group))) continue;
      fields[field.name] = readValue(this.#cursor, field.codec, this.tick);
      unread &= ~(1 << field.group);
    }
    if (unread) throw new RangeError(`entity ${entity.id} lacks one of its ${section} groups`);
    return { ...entity, fields };
  }

  #place() {
    const [x, y, z] = AXES.map((axis) => this.#coordinate(axis));
    return { origin: { x, y, z }, velocity: { x: 0, y: 0, z: 0 }, start: this.tick };
  }

  /** @param {Motion} motion */
  #segment(motion) {
    const code = this.#cursor.varint();
    const segment = this.#flat(motion, Math.floor(code / 2));
    if (code % 2 === 1) {
      segment.origin.y = this.#coordinate("y");
      segment.velocity.y = this.#speed(motion);
    }
    return segment;
  }

  /**
   * @param {Motion} motion
   * @param {number} age
   */
  #flat(motion, age) {
    if (age > this.tick) throw new RangeError("a segment starts before tick 0");
    const origin = { x: this.#coordinate("x"), y: 0, z: this.#coordinate("z") };
    const velocity = { x: this.#speed(motion), y: 0, z: this.#speed(motion) };
    return { origin, velocity, start: this.tick - age };
  }

  /** @param {keyof Vec3} axis */
  #coordinate(axis) {
    const { min, max } = this.header.zone;
    return readQuant(this.#cursor, min[axis], max[axis], POSITION_BITS);
  }

  /** @param {Motion} motion */
  #speed({ bits, max_speed }) {
    return this.#cursor.signed(bits) * (max_speed / limit(bits));
  }
}

/**
 * @param {Cursor} cursor
 * @param {Documents} documents
 * @returns {Header}
 */
function readHeader(cursor, documents) {
  const readDocument = () => {
    const hash = cursor.text();
    const json = documents(hash);
    if (json === undefined) throw new RangeError(`unknown document ${hash}`);
    return JSON.parse(json);
  };
  const readCorner = () => ({ x: cursor.f32(), y: cursor.f32(), z: cursor.f32() });

  const [tickMs, name] = [cursor.varint(), cursor.text()];
  const [schema, content] = [readDocument(), readDocument()];
  const [min, max] = [readCorner(), readCorner()];
  if (tickMs === 0) throw new RangeError("a tick has no length");
  if (!AXES.every((axis) => min[axis] < max[axis] && max[axis] - min[axis] < Infinity)) {
    throw new RangeError("the bounds are empty or endless");
  }
  return { zone: { name, min, max, tickMs }, schema, content, avatar: cursor.varint(MAX_U32) };
}
