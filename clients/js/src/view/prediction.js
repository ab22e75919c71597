/** @import { AvatarFields, Intent, ObjectView, Shape, Vec2, Vec3 } from "../api.js" */
/** @import { Replica } from "../wire/replica.js" */
/** @import { Surroundings } from "./slide.js" */
import { isObject } from "./objects.js";
import { separation, shapeOf } from "./shapes.js";
import { slide } from "./slide.js";

/** @typedef {{ number: number, intent: Intent, zone: string }} Steer */

/** Beyond this a guess is worth nothing, and the avatar waits for the server. */
const HORIZON_MS = 2000;
/** More than can be sent within the horizon. The oldest go first. */
const MAX_PENDING = 256;
/** Covers a position's quantization and the server's own tolerance, in world units. */
const ARRIVED = 0.01;

/** Runs the player's steers ahead of the server. */
export class Prediction {
  /** @type {Steer | undefined} */
  #applied;
  /** @type {(Steer & { tick: number })[]} */
  #pending = [];

  /**
   * The step after a steer arrives moves by it, so it counts from the tick before that.
   * @param {Steer} steer
   * @param {number} inputTick
   */
  noteSteer(steer, inputTick) {
    const sent = { ...steer, tick: Math.floor(inputTick) };
    this.#pending = [...this.#pending, sent].slice(-MAX_PENDING);
  }

  /**
   * @param {Replica} replica
   * @param {boolean} isReset
   */
  noteFrame({ avatar, tick }, isReset) {
    if (isReset) [this.#applied, this.#pending] = [undefined, []];
    const index = this.#pending.findIndex((it) => it.number === avatar.fields.steered);
    this.#applied = this.#pending.splice(0, index + 1).at(-1) ?? this.#applied;
    for (const steer of this.#pending) steer.tick = Math.max(steer.tick, tick);

    // The server forgets a target that it has reached, and does not walk back after a push.
    const [intent, { origin }] = [this.#applied?.intent, avatar.segment];
    const target = intent && "target" in intent ? intent.target : undefined;
    if (target && Math.hypot(target.x - origin.x, target.z - origin.z) < ARRIVED) {
      this.#applied = undefined;
    }
  }

  /**
   * The avatar one tick before the input tick. No new steer can reach back further than that, so
   * none has to take back what has been shown.
   * @param {Replica} replica
   * @param {Iterable<ObjectView>} objects
   * @param {number} viewTick
   * @param {number} inputTick
   * @returns {Vec3}
   */
  position(replica, objects, viewTick, inputTick) {
    const { avatar, zone } = replica;
    // Without the triangles, a guess would go through walls and stairs.
    if (replica.content.has_terrain) return replica.extrapolate(avatar, viewTick);
    const horizon = HORIZON_MS / zone.tickMs;
    const start = Math.min(viewTick - 1, this.#pending[0]?.tick ?? Infinity);
    const end = Math.min(inputTick - 1, start + horizon);
    const known = replica.extrapolate(avatar, start);
    const stride = (avatar.fields.speed * zone.tickMs) / 1000;

    /** @type {Surroundings | undefined} */
    let around;
    /** @type {Vec2} */
    let at = known;
    for (let tick = start; tick < end; ) {
      const ticks = Math.min(Math.floor(tick) + 1, end) - tick;
      const steer = this.#pending.findLast((it) => it.tick <= tick) ?? this.#applied;
      const delta = steer && wish(steer, zone.name, at, stride * ticks);
      if (delta) {
        around ??= surroundings(replica, objects, known, stride * (end - start));
        at = slide(around, at, delta);
      }
      tick = Math.floor(tick) + 1;
    }
    return { x: at.x, y: known.y, z: at.z };
  }
}

/**
 * @param {Steer} steer
 * @param {string} zone
 * @param {Vec2} at
 * @param {number} stride
 * @returns {Vec2 | undefined}
 */
function wish({ intent, zone: meant }, zone, at, stride) {
  if (!intent || "report" in intent || (meant !== "" && meant !== zone)) return undefined;
  const [x, z] =
    "target" in intent
      ? [intent.target.x - at.x, intent.target.z - at.z]
      : [intent.direction.x * stride, intent.direction.z * stride];
  const scale = Math.min(stride / Math.hypot(x, z), 1) || 0;
  return { x: x * scale, z: z * scale };
}

/**
 * What could stop the avatar within `travel` of `from`.
 * @param {Replica} replica
 * @param {Iterable<ObjectView>} objects
 * @param {Vec3} from
 * @param {number} travel
 * @returns {Surroundings}
 */
function surroundings({ avatar, content, entities, zone }, objects, from, travel) {
  const { radius, world_states } = avatar.fields;
  const isNear = (/** @type {Shape} */ shape) => separation(shape, from).distance < travel + radius;

  const shapes = content.walls
    .filter(
      (wall) => (wall.world_states & world_states) !== 0 && stops(wall, avatar.fields, from.y),
    )
    .flatMap((wall) => wall.shapes.filter(isNear));
  for (const object of objects) {
    const entity = object.solid && entities.get(object.entity);
    if (!entity || !isObject(entity) || !stops(entity.fields, avatar.fields, from.y)) continue;
    const shape = shapeOf(object.footprint, entity.segment.origin);
    if (isNear(shape)) shapes.push(shape);
  }
  return { radius, zone, shapes };
}

/**
 * Whether a wall or an object is on a layer and at a height to stop an avatar that stands at `y`.
 * @param {{ layer: number, heights: readonly (number | null)[] }} obstacle
 * @param {AvatarFields} avatar
 * @param {number} y
 */
export function stops({ layer, heights: [bottom, top] }, { layers, heights }, y) {
  const overlaps = y + heights[0] < (top ?? Infinity) && y + heights[1] > (bottom ?? -Infinity);
  return overlaps && ((layers >>> layer) & 1) === 1;
}
