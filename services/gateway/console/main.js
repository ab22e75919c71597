// Signs in, keeps the page current, and carries out what the operator asks.

import { CallError, call, hasToken, pages, setToken } from "./api.js";
import { addressOf, confirmed, counted, find, write } from "./dom.js";
import { showNodes } from "./nodes.js";
import { PlayerView } from "./player.js";
import { ZoneView } from "./zone.js";

const LISTS_EVERY_MS = 1000;
const MOVERS_EVERY_MS = 200;

const filter = /** @type {HTMLInputElement} */ (find("#filter"));
const playerName = /** @type {HTMLInputElement} */ (find("#player-search input"));
const playerView = new PlayerView(explain);
const token = /** @type {HTMLInputElement} */ (find("#token"));

/** @type {{zone: string, epoch?: string, view?: ZoneView} | null} */
let watched = null;
let redrawNodes = () => {};

const isAtDoor = () => !find("#door").hidden;

/** @param {unknown} error */
function explain(error) {
  if (!(error instanceof CallError)) throw error;
  if (error.code === "unauthenticated" && !isAtDoor()) showDoor(hasToken() ? error.message : "");
  return error.message;
}

/** @param {string} reason */
function showDoor(reason) {
  setToken(null);
  find("#door").hidden = false;
  for (const id of ["#cluster", "#sign-out"]) find(id).hidden = true;
  for (const id of ["#totals", "#notice"]) write(find(id), "");
  write(find("#fault"), reason);
  token.focus();
}

/**
 * Repeats `refresh`, one at a time, while somebody may be looking.
 * @param {number} pauseMs
 * @param {() => Promise<void>} refresh
 */
async function keep(pauseMs, refresh) {
  for (;;) {
    if (!document.hidden && !isAtDoor()) await refresh().catch(reportError);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
  }
}

async function refreshNodes() {
  let fault = "";
  try {
    const nodes = (await pages("ListNodes")).flatMap((page) => page.nodes);
    const zones = (await pages("ListZones")).flatMap((page) => page.zones);
    redrawNodes = () => {
      showNodes(nodes, zones, { search: filter.value, chosen: watched?.zone ?? null, drain });
    };
    if (isAtDoor()) return;
    redrawNodes();
    find("#cluster").hidden = false;
    find("#sign-out").hidden = !hasToken();
  } catch (error) {
    fault = explain(error);
  }
  if (!isAtDoor()) write(find("#fault"), fault);
  find("#cluster").classList.toggle("stale", fault !== "");
}

async function refreshMovers() {
  const asked = watched;
  if (!asked || find("#cluster").hidden) return;
  try {
    const zone = await call("GetZone", { zone: asked.zone });
    // Each claim may have loaded other content.
    const isNew = zone.summary.epoch !== asked.epoch;
    const plan = isNew && (await call("GetMap", { zone: asked.zone }));
    if (asked !== watched) return;
    if (plan) Object.assign(asked, { epoch: zone.summary.epoch, view: new ZoneView(plan) });
    asked.view?.showMovers(zone);
    find("#zone").classList.remove("stale");
    if (plan) await refreshObjects();
  } catch (error) {
    const fault = explain(error);
    if (asked !== watched) return;
    write(find("#zone-facts"), fault);
    find("#zone").classList.add("stale");
  }
}

async function refreshObjects() {
  const { zone, view } = watched ?? {};
  if (!view) return;
  try {
    const objects = (await pages("ListObjects", { zone })).flatMap((page) => page.objects);
    if (view === watched?.view) view.showObjects(objects);
  } catch (error) {
    // What keeps these away keeps the movers away too, and is shown for them.
    explain(error);
  }
}

function showChosen() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  const player = chosen.get("player") ?? "";
  const zone = player ? null : chosen.get("zone");
  playerView.show(player, chosen.get("item") ?? "");
  watched = zone ? { zone } : null;
  find("#zone").hidden = !zone;
  find("#no-zone").hidden = !!(zone || player);
  write(find("#zone-name"), zone ?? "");
  write(find("#zone-facts"), "");
  ZoneView.clear();
  redrawNodes();
}

/**
 * @param {string} what
 * @param {() => Promise<string>} change Says what it did.
 */
async function carryOut(what, change) {
  const notice = find("#notice");
  notice.classList.remove("alarm");
  write(notice, `${what}…`);
  try {
    write(notice, await change());
  } catch (error) {
    notice.classList.add("alarm");
    write(notice, `${what} failed: ${explain(error)}`);
  }
}

/**
 * @param {string} node
 * @param {boolean} undo
 */
async function drain(node, undo) {
  const consequence = "Its zones move to other nodes, and it takes no more until you reopen it.";
  if (!undo && !(await confirmed("Drain", node, consequence))) return;
  await carryOut(`${undo ? "Reopening" : "Draining"} ${node}`, async () => {
    const { moved } = await call("DrainNode", { node, undo });
    return undo ? `Reopened ${node}` : `Drained ${node}: ${counted(moved, "zone")} moved`;
  });
}

find("#reset").onclick = async () => {
  const zone = watched?.zone;
  const consequence = "Its per_instance objects start over, and can be looted again.";
  if (!zone || !(await confirmed("Reset", zone, consequence))) return;
  await carryOut(`Resetting ${zone}`, async () => {
    const { reset } = await call("ResetZone", { zone });
    return `Reset ${zone}: ${counted(reset, "object")} changed`;
  });
};

find("#door").onsubmit = (event) => {
  event.preventDefault();
  setToken(token.value.trim());
  token.value = "";
  find("#door").hidden = true;
  write(find("#fault"), "");
  playerView.refresh();
};
find("#player-search").onsubmit = (event) => {
  event.preventDefault();
  const address = addressOf({ player: playerName.value.trim() });
  if (address === location.hash) playerView.refresh();
  else location.hash = address;
};
find("#sign-out").onclick = () => showDoor("");
filter.oninput = () => redrawNodes();
addEventListener("hashchange", showChosen);

showChosen();
keep(LISTS_EVERY_MS, refreshNodes);
keep(LISTS_EVERY_MS, refreshObjects);
keep(MOVERS_EVERY_MS, refreshMovers);
