// The nodes, each with its zones and their tick times.

import { counted, find, html, link, mirror, write } from "./dom.js";

/** @import { NodeSummary, ZoneSummary } from "./api.js" */

/** A node may have a thousand instances. The search finds the rest. */
const MAX_ZONES_SHOWN = 40;

/**
 * @param {NodeSummary[]} nodes
 * @param {ZoneSummary[]} zones
 * @param {{search: string, chosen: string | null, drain(node: string, undo: boolean): void}} view
 */
export function showNodes(nodes, zones, { search, chosen, drain }) {
  const players = nodes.reduce((sum, node) => sum + (node.players ?? 0), 0);
  const totals = [counted(nodes.length, "node"), counted(zones.length, "zone")];
  write(find("#totals"), [...totals, counted(players, "player")].join(" · "));

  const found = zones.filter(({ zone }) => zone.toLowerCase().includes(search.toLowerCase()));
  // Static zones come before instances.
  found.sort((a, b) => Number(a.zone.includes(":")) - Number(b.zone.includes(":")));
  mirror(find("#nodes"), nodes, {
    key: ({ node }) => node,
    make({ node }) {
      const template = /** @type {HTMLTemplateElement} */ (find("#node"));
      const card = document.importNode(find("section", template.content), true);
      card.ariaLabel = `Node ${node}`;
      write(find("h2", card), node);
      return card;
    },
    update(card, node) {
      const isDrained = node.standing === "drained";
      const button = /** @type {HTMLButtonElement} */ (find("button", card));
      write(button, isDrained ? "Reopen" : "Drain");
      button.disabled = ["stopping", "unreachable"].includes(node.standing);
      button.onclick = () => drain(node.node, isDrained);

      card.dataset.standing = node.problem ? "unhealthy" : node.standing;
      write(find(".title p", card), `${node.standing} · ${node.problem || node.version}`);

      const own = found.filter((zone) => zone.node === node.node);
      showZones(find("tbody", card), own.slice(0, MAX_ZONES_SHOWN), chosen);
      find("table", card).hidden = own.length === 0;
      const more = own.length - MAX_ZONES_SHOWN;
      const none = search ? "No zone matches" : "No zones";
      write(find(".note", card), more > 0 ? `and ${more} more` : own.length ? "" : none);
    },
  });
}

/**
 * @param {HTMLElement} body
 * @param {ZoneSummary[]} zones
 * @param {string | null} chosen
 */
function showZones(body, zones, chosen) {
  mirror(body, zones, {
    key: ({ zone }) => zone,
    make({ zone }) {
      const name = Object.assign(link(zone, { zone }), { title: zone });
      const meter = Object.assign(html("meter"), { low: 0.5, high: 0.9, optimum: 0 });
      meter.title = "The longest tick, against the time between two";
      return html("tr", html("td", name), html("td"), html("td"), html("td", meter));
    },
    update(row, { zone, players, ticks, quarantined }) {
      row.ariaCurrent = zone === chosen ? "true" : null;
      row.classList.toggle("alarm", quarantined);
      write(row.cells[1], players ?? "?");
      const idle = quarantined ? "quarantined" : players === undefined ? "?" : "asleep";
      const times = ticks && `${ticks.meanMs.toFixed(2)} / ${ticks.maxMs.toFixed(2)} ms`;
      write(row.cells[2], times ?? idle);
      const meter = /** @type {HTMLMeterElement} */ (find("meter", row));
      meter.hidden = !ticks;
      meter.value = ticks ? ticks.maxMs / ticks.budgetMs : 0;
    },
  });
}
