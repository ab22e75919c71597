/** @import { Client, ObjectView, Vec2 } from "../src/api.js" */
/** @import { Stage } from "./stage.js" */
import { separation, shapeOf } from "../src/view/shapes.js";
import { byId } from "./dom.js";

/** By the key's place, so that they work on any layout. */
const DIRECTIONS = new Map([
  ["KeyW", [0, -1]],
  ["KeyA", [-1, 0]],
  ["KeyS", [0, 1]],
  ["KeyD", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowLeft", [-1, 0]],
  ["ArrowDown", [0, 1]],
  ["ArrowRight", [1, 0]],
]);

/** How often a held pointer moves the target. */
const DRAG_EVERY_MS = 100;
/** How far beside an object a click may land, in world units. */
const CLICK_SLACK = 0.3;
/** How near an object that any distance will do for must be to offer itself. */
const OFFER_WITHIN = 3;

/** Keys, mouse and touch. */
export class Controls {
  /** @type {ObjectView | undefined} What a key would use. */
  offered;
  /** @type {ObjectView | undefined} */
  hovered;
  /** @type {Vec2 | undefined} */
  target;
  #client;
  #stage;
  #refused;
  /** @type {Map<string, number[]>} */
  #held = new Map();
  /** @type {PointerEvent | undefined} */
  #pointer;
  #draggedAtMs = Infinity;
  /** @type {string | undefined} The placement to use on coming into reach. */
  #pendingUse;

  /**
   * @param {Client} client
   * @param {Stage} stage
   * @param {(error: Error) => void} refused
   * @param {AbortSignal} signal
   */
  constructor(client, stage, refused, signal) {
    this.#client = client;
    this.#stage = stage;
    this.#refused = refused;
    const [canvas, until] = [byId("stage"), { signal }];
    addEventListener("keydown", (event) => this.#press(event), until);
    addEventListener("keyup", ({ code }) => this.#held.delete(code) && this.#walk(), until);
    addEventListener("blur", () => this.#letGo(), until);
    canvas.addEventListener("pointerdown", (event) => this.#click(event), until);
    canvas.addEventListener("pointermove", (event) => this.#point(event), until);
    canvas.addEventListener("pointerleave", () => this.#point(undefined), until);
    addEventListener("pointerup", () => this.#drop(), until);
    addEventListener("pointercancel", () => this.#drop(), until);
    canvas.addEventListener("wheel", (event) => stage.camera.zoom(event), until);
    byId("reset").addEventListener("click", () => client.reset().catch(refused), until);
    client.on("zone", () => {
      [this.target, this.#pendingUse] = [undefined, undefined];
      this.#drop();
    });
    client.on("frame", () => this.#useIfInReach());
  }

  /** Call it before each picture. */
  update() {
    const pointed = this.#pointer && this.#stage.camera.toWorld(this.#pointer);
    if (pointed && performance.now() - this.#draggedAtMs > DRAG_EVERY_MS) {
      this.#draggedAtMs = performance.now();
      this.#walkTo(pointed);
    }
    this.hovered = pointed && this.#objectAt(pointed);
    byId("stage").style.cursor = this.hovered ? "pointer" : "";
    this.offered = this.#nearest();
    this.#useIfInReach();
    const { x, z } = this.#client.predictedPosition();
    if (this.target && Math.hypot(this.target.x - x, this.target.z - z) < 0.1)
      this.target = undefined;
  }

  /**
   * @param {string} placement
   * @param {number} choice Among the verbs of its state.
   */
  use(placement, choice) {
    const verb = this.#client.objects.get(placement)?.verbs[choice];
    if (verb || choice === 0) this.#client.interact(placement, verb).catch(this.#refused);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    // A key released while Meta is down sends no keyup.
    if (event.metaKey) this.#letGo();
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const way = DIRECTIONS.get(event.code);
    if (way) {
      this.#held.set(event.code, way);
      this.#walk();
    } else if (event.code === "Space" && !(event.target instanceof HTMLButtonElement)) {
      if (!this.#client.ending) this.#client.sendMessage("attack");
    } else if (this.offered && (event.code === "KeyE" || /^Digit[1-9]$/.test(event.code))) {
      this.use(this.offered.placement, event.code === "KeyE" ? 0 : Number(event.code.at(-1)) - 1);
    }
  }

  #letGo() {
    if (this.#held.size === 0) return;
    this.#held.clear();
    this.#walk();
  }

  #walk() {
    const ways = [...this.#held.values()];
    const [x, z] = [0, 1].map((axis) => Math.sign(ways.reduce((sum, way) => sum + way[axis], 0)));
    [this.target, this.#pendingUse] = [undefined, undefined];
    this.#client.steer(x || z ? { direction: { x, z } } : null);
  }

  /** @param {Vec2} target */
  #walkTo(target) {
    [this.target, this.#pendingUse] = [target, undefined];
    this.#client.steer({ target });
  }

  /** @param {PointerEvent | undefined} event */
  #point(event) {
    this.#pointer = event;
  }

  #drop() {
    this.#draggedAtMs = Infinity;
  }

  /** @param {PointerEvent} event */
  #click(event) {
    if (event.button !== 0) return;
    this.#pointer = event;
    const at = this.#stage.camera.toWorld(event);
    const object = this.#objectAt(at);
    if (!object) {
      // A click holds the button for a moment too, and must not count as a drag.
      this.#draggedAtMs = performance.now() + 2 * DRAG_EVERY_MS;
      this.#walkTo(at);
    } else if (this.#isInReach(object)) {
      this.use(object.placement, 0);
    } else {
      this.#walkTo(this.#client.drawnPosition(object.entity) ?? at);
      this.#pendingUse = object.placement;
    }
  }

  /** Waits for half the reach, since the server sees the player a little late. */
  #useIfInReach() {
    const object = this.#pendingUse && this.#client.objects.get(this.#pendingUse);
    if (!object || this.#distanceTo(object) > Math.max(object.reach / 2, this.#touching)) return;
    this.#walk();
    this.use(object.placement, 0);
  }

  get #touching() {
    return this.#client.replica.avatar.fields.radius + 0.1;
  }

  /** @param {ObjectView} object */
  #distanceTo({ placement }) {
    return this.#client.distanceTo(placement) ?? Infinity;
  }

  /** @param {ObjectView} object */
  #isInReach(object) {
    return this.#distanceTo(object) <= object.reach;
  }

  #usable() {
    return [...this.#client.objects.values()].filter(
      (it) => it.interactable && it.verbs.length > 0,
    );
  }

  #nearest() {
    const from = this.#client.predictedPosition();
    const within = (/** @type {ObjectView} */ it) =>
      it.reach < Infinity ? it.reach : OFFER_WITHIN;
    const near = this.#usable().filter((it) => this.#gap(it, from) <= within(it));
    return near
      .sort((a, b) => this.#gap(a, from) - this.#gap(b, from))
      .find((it) => this.#isInReach(it));
  }

  /** @param {Vec2} point */
  #objectAt(point) {
    return this.#usable().find((it) => this.#gap(it, point) < CLICK_SLACK);
  }

  /**
   * @param {ObjectView} object
   * @param {Vec2} point
   */
  #gap({ entity, footprint }, point) {
    const centre = this.#client.drawnPosition(entity);
    return centre ? separation(shapeOf(footprint, centre), point).distance : Infinity;
  }
}
