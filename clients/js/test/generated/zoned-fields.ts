// Written by `zoned schemas --accessors`. Write it again rather than edit it.

import type { Entity } from "zoned-client";

export interface CaveBeastFields {
  readonly isTame: boolean;
  readonly class: number;
  readonly range: number;
  readonly debt: bigint;
  readonly xp: bigint;
  readonly born: number;
  readonly value2ndWind: number;
  readonly mood: "calm" | "very angry";
  readonly lean: [x: number, y: number];
  readonly gaze: [x: number, y: number, z: number];
  readonly tilt: [x: number, y: number, z: number, w: number];
  readonly entity: number | null;
  readonly nickName: string;
  readonly brand: Uint8Array;
  readonly past: ReadonlyArray<"calm" | "very angry">;
  readonly trail: ReadonlyArray<[x: number, y: number]>;
  /** Undefined unless the player owns the entity. */
  readonly secret: number | undefined;
}

/** The game's fields of an entity as of one frame, if it is of this archetype. */
export function readCaveBeastFields(entity: Entity): CaveBeastFields | undefined {
  if (entity.archetype.name !== "cave beast") return undefined;
  return {
    isTame: entity.fields["is_tame"],
    class: entity.fields["class"],
    range: entity.fields["range"],
    debt: entity.fields["debt"],
    xp: entity.fields["xp"],
    born: entity.fields["born"],
    value2ndWind: entity.fields["2nd wind"],
    mood: named(entity, "mood"),
    lean: entity.fields["lean"],
    gaze: entity.fields["gaze"],
    tilt: entity.fields["tilt"],
    entity: entity.fields["entity"],
    nickName: entity.fields["nickName"],
    brand: entity.fields["brand"],
    past: named(entity, "past"),
    trail: entity.fields["trail"],
    secret: entity.fields["secret"],
  } as unknown as CaveBeastFields;
}

export interface PlayerFields {
  /** Undefined unless the player owns the entity. */
  readonly mana: number | undefined;
}

/** The game's fields of an entity as of one frame, if it is of this archetype. */
export function readPlayerFields(entity: Entity): PlayerFields | undefined {
  if (entity.archetype.name !== "player") return undefined;
  return {
    mana: entity.fields["mana"],
  } as unknown as PlayerFields;
}

function named(entity: Entity, name: string): unknown {
  const codec = entity.archetype.fields.find((field) => field.name === name)?.codec;
  const item = codec?.type === "list" ? codec.of : codec;
  const nameOf = (index: unknown) => (item?.type === "enum" ? item.names[Number(index)] : index);
  const value = entity.fields[name];
  return Array.isArray(value) ? value.map(nameOf) : nameOf(value);
}
