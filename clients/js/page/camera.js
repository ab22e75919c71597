/** @import { Vec2, Zone } from "../src/api.js" */

/** The window's shorter side at the start, in the avatar's radii. */
const SPAN_RADII = 42;
const [MIN_ZOOM, MAX_ZOOM] = [0.25, 3];
/** How much of the void shows beyond a zone's edge, in pixels. */
const MARGIN_PX = 110;

/** Maps the ground plane to the window: X to the right, and Z down. */
export class Camera {
  x = 0;
  z = 0;
  /** Pixels in a world unit. */
  scale = 1;
  #zoom = 1;

  /**
   * @param {Vec2} at
   * @param {number} radius
   * @param {Zone} zone
   */
  follow(at, radius, { min, max }) {
    this.scale = (this.#zoom * Math.min(innerWidth * 1.3, innerHeight)) / (SPAN_RADII * radius);
    /** @type {(axis: keyof Vec2, windowPx: number) => number} */
    const within = (axis, windowPx) => {
      const half = (windowPx / 2 - MARGIN_PX) / this.scale;
      if (max[axis] - min[axis] < 2 * half) return (min[axis] + max[axis]) / 2;
      return Math.min(Math.max(at[axis], min[axis] + half), max[axis] - half);
    };
    [this.x, this.z] = [within("x", innerWidth), within("z", innerHeight)];
  }

  /** @param {WheelEvent} event */
  zoom(event) {
    event.preventDefault();
    const zoom = this.#zoom * Math.exp(-Math.min(Math.max(event.deltaY, -100), 100) / 700);
    this.#zoom = Math.min(Math.max(zoom, MIN_ZOOM), MAX_ZOOM);
  }

  /** @param {Vec2} point */
  toWindow({ x, z }) {
    return {
      left: (x - this.x) * this.scale + innerWidth / 2,
      top: (z - this.z) * this.scale + innerHeight / 2,
    };
  }

  /** @param {{ clientX: number, clientY: number }} point */
  toWorld({ clientX, clientY }) {
    return {
      x: (clientX - innerWidth / 2) / this.scale + this.x,
      z: (clientY - innerHeight / 2) / this.scale + this.z,
    };
  }

  /** From the middle of the window to its corner, in world units. */
  get reach() {
    return Math.hypot(innerWidth, innerHeight) / 2 / this.scale;
  }
}
