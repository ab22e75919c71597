// One zone: its map from above, with X to the right and Z downward, and its objects' records.

import { addressOf, counted, find, html, link, mirror, svg, write } from "./dom.js";

/** @import { GroundPlan, ObjectSummary, Outline, Zone } from "./api.js" */

/** The size of a mover's dot, as a share of the map's width, so that it shows on any map. */
const DOT = 1 / 110;

/** Beyond this many movers, names would hide the map, and show only under the pointer. */
const MAX_NAMES_SHOWN = 40;

const MAX_RECORDS_SHOWN = 200;

export class ZoneView {
  #plan;
  #dot;

  /** @param {GroundPlan} plan */
  constructor(plan) {
    const { min, max } = plan;
    const [width, height] = [max.x - min.x, max.z - min.z];
    this.#plan = plan;
    this.#dot = Math.max(width, 1.5 * height) * DOT;

    ZoneView.clear();
    find("#map").setAttribute("viewBox", `${min.x} ${min.z} ${width} ${height}`);
    find("#map").setAttribute("font-size", `${2 * this.#dot}`);
    const ground = find("#ground");
    ground.append(svg("rect", { class: "floor", x: min.x, y: min.z, width, height }));
    for (const wall of plan.walls) ground.append(shape(wall, "wall", "wall"));
    for (const [id, it] of Object.entries(plan.portals)) ground.append(shape(it, "portal", id));
  }

  static clear() {
    for (const id of ["#ground", "#objects", "#movers", "#zone-players", "#records"])
      find(id).replaceChildren();
    write(find("#records-note"), "");
  }

  /** @param {Zone} zone */
  showMovers({ summary, worldState, players, pawns }) {
    const facts = [
      `on ${summary.node}`,
      `epoch ${summary.epoch}`,
      counted(players.length, "player"),
    ];
    if (worldState) facts.push(`world state ${worldState}`);
    write(find("#zone-facts"), facts.join(" · "));

    mirror(find("#zone-players"), players, {
      key: ({ player }) => player,
      make: ({ player }) => html("li", link(player, { player })),
      update: (item, { connected }) => item.classList.toggle("absent", !connected),
    });

    const movers = [
      ...pawns.map(({ kind, at }, index) => ({ id: index, name: kind, at, look: "pawn" })),
      ...players.map(({ player, at, connected }) => {
        return { id: player, name: player, at, look: connected ? "player" : "player absent" };
      }),
    ];
    find("#movers").classList.toggle("crowded", movers.length > MAX_NAMES_SHOWN);
    mirror(find("#movers"), movers, {
      key: ({ id, name }) => JSON.stringify([id, name]),
      make: ({ name, look }) => {
        const parts = [svg("circle", { r: this.#dot }), svg("text", { y: -1.7 * this.#dot }, name)];
        if (look === "pawn") return svg("g", {}, ...parts);
        return svg("g", {}, svg("a", { href: addressOf({ player: name }) }, ...parts));
      },
      update(mover, { at, look }) {
        mover.setAttribute("class", look);
        mover.style.transform = `translate(${at.x}px, ${at.z}px)`;
      },
    });
  }

  /** @param {ObjectSummary[]} objects */
  showObjects(objects) {
    const outlines = new Map(Object.entries(this.#plan.objects));
    /** @param {ObjectSummary} object */
    const outlineOf = ({ placement }) => outlines.get(placement) ?? { points: [0, 0], radius: 0 };
    mirror(find("#objects"), objects, {
      key: ({ placement }) => placement,
      make: (object) => {
        const outline = outlineOf(object);
        return shape({ ...outline, radius: outline.radius || this.#dot / 2 }, "object", "");
      },
      update(drawn, object) {
        const [x, z] = centre(outlineOf(object));
        drawn.setAttribute("transform", `translate(${object.at.x - x} ${object.at.z - z})`);
        drawn.classList.toggle("absent", !object.present);
        write(find("title", drawn), `${object.placement}: ${object.state}`);
      },
    });

    mirror(find("#records"), objects.slice(0, MAX_RECORDS_SHOWN), {
      key: ({ placement }) => placement,
      make: () => html("tr", ...Array.from({ length: 5 }, () => html("td"))),
      update(row, { placement, definition, scope, state, value }) {
        const isOwned = scope === "per_player" || scope === "per_party";
        const texts = [
          placement,
          definition,
          scope,
          ...(isOwned ? ["varies", ""] : [state, value]),
        ];
        for (const [index, text] of texts.entries()) write(row.cells[index], text);
        row.cells[3].classList.toggle("note", isOwned);
      },
    });
    const more = objects.length - MAX_RECORDS_SHOWN;
    write(find("#records-note"), more > 0 ? `and ${more} more` : "");
  }
}

/**
 * @param {Outline} outline
 * @param {string} look
 * @param {string} name
 */
function shape({ points, radius }, look, name) {
  const title = svg("title", {}, name);
  return points.length === 2
    ? svg("circle", { class: look, cx: points[0], cy: points[1], r: radius }, title)
    : svg("polygon", { class: look, points: points.join(" ") }, title);
}

/**
 * The middle of its bounding box.
 * @param {Outline} outline
 */
function centre({ points }) {
  return [0, 1].map((axis) => {
    const along = points.filter((_, index) => index % 2 === axis);
    return (Math.min(...along) + Math.max(...along)) / 2;
  });
}
