// The whole public interface. Space is 3D with Y up, in world units and radians.
//
// What is not declared here is internal, even if it can be reached. Any release may add properties,
// events, reasons and members of unions, so give each `switch` a default.

/** A player's session with a gateway, and what the player sees. */
export class Client {
  /**
   * `url` is the gateway's play port, as `ws://`, `wss://`, `http://` or `https://`. It may list
   * several with commas between. When one is lost, the next is tried.
   */
  constructor(url: string | URL, credential: Credential, options?: Options);

  /** Logs in, and resolves once the player is in a zone. Add listeners first, to miss nothing. */
  connect(): Promise<this>;
  /** Sets the token to resume with. A session outlives its token, but cannot resume on an expired one. */
  renewToken(token: string): void;
  /** Ends the session, and waits briefly for the gateway to confirm it. */
  leave(): Promise<void>;
  /** Adds a listener, and returns a function that removes it. */
  on<K extends keyof Events>(name: K, listener: (...args: Events[K]) => void): () => void;
  /** Resolves once the player is in a zone and `condition` holds. Tested after each change. */
  waitUntil(condition: (client: this) => unknown): Promise<void>;

  readonly status: Status;
  /** Why the session has ended, if it has. */
  readonly ending: ZonedError | undefined;
  /** The least of the last few round trips, once a ping has been answered. */
  readonly roundTripMs: number | undefined;
  /** The bytes of all messages so far, without WebSocket's own framing. */
  readonly traffic: Traffic;

  /** What the last frame left. Until `connect` has resolved, whatever needs a zone throws. */
  readonly replica: Replica;
  /** The objects that are in view and present, by placement id. */
  readonly objects: ReadonlyMap<string, ObjectView>;
  readonly binding: Binding;
  /** The server's clock, in Unix milliseconds. */
  nowMs(): number;
  /** Where the server has the player, extrapolated from the last frame. */
  position(): Vec3;
  /** The same for another player, if they are in view. */
  positionOf(name: string): Vec3 | undefined;
  /** Where to draw the player: predicted from the steers still on their way, and smoothed. */
  predictedPosition(): Vec3;
  /** Where to draw an entity that is in view: extrapolated and smoothed, or along its path. */
  drawnPosition(entity: number): Vec3 | undefined;
  /** From the player's centre to a bound object's footprint, to compare with its `reach`. */
  distanceTo(placement: string): number | undefined;

  /**
   * Sets how the player moves from now on, or with `null` stops it. Call it as often as you like.
   * Returns the number that the avatar's `steered` field will echo, unless a later steer overtakes.
   */
  steer(intent: Intent): number;
  /**
   * Applies `verb`, or else the definition's own, to an object. When this resolves, the change is
   * stored and `objects` shows it. After `outcome_unknown`, making the same call next asks what
   * became of it, and does not do it a second time.
   */
  interact(placement: string, verb?: string, payload?: Payload): Promise<Interacted>;
  /** Asks to reset `zone`, or else the player's, and resolves to how many objects changed. */
  reset(zone?: string): Promise<number>;
  /** Sends a message to game code. Up to 64 wait while the player is in no zone; more throw. */
  sendMessage(kind: string, payload?: Payload): void;
}

/** A refused request or an ended session. */
export class ZonedError extends Error {
  constructor(reason: string, message?: string);
  /** For programs: one of the protocol's, or `disconnected`, `protocol_error` or `left`. */
  readonly reason: string;
}

/** What to call a player: their display name, or else their `name`. Only `name` is unique. */
export function displayNameOf(player: Entity): string;

/** A JWT from your backend, or a name, which only `zoned dev` and an insecure gateway accept. */
export type Credential = { token: string } | { name: string };

export interface Options {
  /** How long to try to resume a lost connection. The default is 30,000. */
  resumeMs?: number;
  /** Schemas and content by hash. The client adds to it, and is not sent the last 64 again. */
  documents?: Map<string, string>;
  /** Opens a connection, in place of the platform's WebSocket. */
  openSocket?: (url: string) => Socket;
}

/** The part of WebSocket that a client uses. */
export interface Socket {
  binaryType: string;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "open" | "close" | "error", listener: () => void): void;
  send(text: string): void;
  close(): void;
}

/** While `paused` the gateway is finding the player a zone; while `resuming` it is out of reach. */
export type Status = "connecting" | "playing" | "paused" | "resuming" | "ended";

export interface Events {
  status: [status: Status];
  /** The view has started afresh, in another zone or the same. Objects are bound after it. */
  zone: [zone: Zone];
  /** A frame has been applied, and the events that it caused have been raised. */
  frame: [];
  entered: [entity: Entity];
  left: [entity: Entity];
  bound: [object: ObjectView];
  changed: [object: ObjectView, before: ObjectView];
  unbound: [object: ObjectView];
  /** `replica.items` or `replica.hasAllItems` has changed, or items have been sent again. */
  items: [changes: ItemChanges];
  event: [event: GameEvent];
  message: [message: GameMessage];
  /** The server did not take a `report` as it was. Move your controller here. */
  corrected: [position: Vec3];
}

export type Vec2 = { x: number; z: number };
export type Vec3 = { x: number; y: number; z: number };
/** A string is sent as UTF-8. At most 8,192 bytes. */
export type Payload = Uint8Array | string;
export type Traffic = { readonly receivedBytes: number; readonly sentBytes: number };
/** How many objects are bound, and how many of those have a definition in the content. */
export type Binding = { bound: number; resolved: number };
export type Interacted = { state: string; value: number; revision: bigint };
export type GameEvent = { id: string; placement?: string; player?: string; reason?: string };
export type GameMessage = { kind: string; payload: Uint8Array };

export type Intent =
  /** Walk this way: at full speed for a length of 1 or more, slower for less. */
  | { direction: Vec2 }
  /** Walk straight to this point of the present zone, and stop on it. */
  | { target: Vec2 }
  /** Stand where your own character controller has put the player, as far as the server allows. */
  | { report: Vec3 & { yaw?: number } }
  | null;

export interface Replica {
  readonly zone: Zone;
  readonly tick: number;
  readonly schema: Schema;
  readonly content: Content;
  /** All that is in view, by number. */
  readonly entities: ReadonlyMap<number, Entity>;
  readonly avatar: Entity<AvatarFields>;
  /** The other players in view. */
  readonly others: Entity<PlayerFields>[];
  readonly inventory: ReadonlyMap<string, bigint>;
  /** The player's unique items, by id. They are kept through pauses and from zone to zone. */
  readonly items: ReadonlyMap<string, Item>;
  /**
   * Each zone sends all the items, a few in each tick after its first frame. This is false until
   * the first zone has finished, and again while a later one is sending.
   */
  readonly hasAllItems: boolean;
}

/** A unique item. `data` is the game's own, parsed from JSON. A change makes a new one. */
export type Item = Readonly<{ id: string; kind: string; data: unknown }>;
/** Each of `changed` is new, or replaces the item of its id. `removed` are as they last were. */
export type ItemChanges = { changed: Item[]; removed: Item[] };

export type Zone = Readonly<{ name: string; min: Vec3; max: Vec3; tickMs: number }>;

/** An entity as of one frame. A frame that changes it makes a new one. */
export interface Entity<Fields = unknown> {
  readonly id: number;
  readonly archetype: Archetype;
  /** It was at `origin` in tick `start`. The velocity is in units a second. */
  readonly segment: Readonly<{ origin: Vec3; velocity: Vec3; start: number }>;
  /** By their names in the schema. */
  readonly fields: Readonly<Fields & Record<string, Value>>;
}

export type PlayerFields = { name: string; radius: number; yaw: number };
export type AvatarFields = PlayerFields & {
  steered: number;
  corrected: number;
  /** What the game calls the move that the server has just made. An older server sends none. */
  "zoned.correction_tag"?: string;
  speed: number;
  world_states: number;
  layers: number;
  heights: number[];
  items: string[];
  counts: bigint[];
};

/** An object as it should be shown. A change makes a new one. */
export interface ObjectView {
  /** For `drawnPosition`, which follows its path. */
  readonly entity: number;
  readonly placement: string;
  readonly definition: string;
  /** Whether the content has its definition. If not, it has no look and takes no verbs. */
  readonly isResolved: boolean;
  readonly label: string;
  readonly kind: string;
  /** `Infinity` if any distance will do. */
  readonly reach: number;
  /** Around its centre: `[radius]`, `[x size, z size]` or `[x size, z size, yaw]`. */
  readonly footprint: readonly number[];
  /** Those of the map's properties for it that its definition makes public. */
  readonly properties: Readonly<Record<string, unknown>>;
  readonly state: string;
  readonly value: number;
  readonly revision: bigint;
  /** On the server's clock, or 0 for none. */
  readonly stampMs: number;
  /** On the server's clock, or 0 for none. */
  readonly respawnAtMs: number;
  readonly visualVariant: string;
  readonly prompt: string;
  readonly verbs: readonly string[];
  readonly solid: boolean;
  readonly interactable: boolean;
}

// The schema and the content are as the server sent them. The protocol's manual explains them.

export type Schema = { archetypes: Archetype[] };
export type Archetype = { name: string; motion?: Motion; fields: Field[] };
export type Motion = { max_speed: number; bits: number };
export type Section = "enter" | "public" | "owner";
export type Field = { name: string; section: Section; group: number; codec: Codec };

export type Codec =
  | { type: "bool" | "u8" | "i8" | "u16" | "i16" | "u32" | "i32" | "f32" | "f16" }
  | { type: "var_uint" | "var_int" | "var_uint64" | "var_int64" }
  | { type: "quat3" | "tick_lo" | "entity_ref" }
  | { type: "bits" | "unorm" | "snorm" | "angle"; bits: number }
  | { type: "enum"; bits: number; names: string[] }
  | { type: "quant"; min: number; max: number; bits: number }
  | { type: "vec2" | "vec3"; scale: number; bits: number }
  | { type: "str" | "blob"; max: number }
  | { type: "bytes"; length: number }
  | { type: "list"; of: Codec; min: number; max: number };

/** 64-bit integers are bigints, an `enum` is its index, and an empty `entity_ref` is null. */
export type Value = boolean | number | bigint | string | null | Uint8Array | Value[];

export interface Content {
  map: string;
  /** Whether the map is a 3D level. Its triangles are not sent, so the avatar is not predicted. */
  has_terrain?: boolean;
  world_states: string[];
  walls: { layer: number; world_states: number; heights: (number | null)[]; shapes: Shape[] }[];
  portals: { id: string; world_states: number; heights: (number | null)[]; shape: Shape }[];
  definitions: Record<string, Definition>;
}

export type Point = [x: number, z: number];
export type Shape =
  | { type: "box"; min: Point; max: Point }
  | { type: "circle"; centre: Point; radius: number }
  | { type: "rotated_box"; centre: Point; half: Point; axis: Point }
  | { type: "triangle"; corners: Point[] };

export interface Definition {
  label: string;
  kind: string;
  reach: number | null;
  initial_state: string;
  initial_value: number;
  states: Record<string, ObjectState>;
}

export interface ObjectState {
  visual_variant: string;
  prompt: string;
  verbs: string[];
  solid: boolean;
  interactable: boolean;
  present: boolean;
}
