// The page that `zoned dev` serves: asks for a name, then plays until the session ends.

import { Client } from "../src/index.js";
import { Controls } from "./controls.js";
import { byId } from "./dom.js";
import { Hud } from "./hud.js";
import { ItemList } from "./items.js";
import { Stage } from "./stage.js";

const name = /** @type {HTMLInputElement} */ (byId("name"));

byId("join").addEventListener("submit", (event) => {
  event.preventDefault();
  join();
});

name.value = new URLSearchParams(location.search).get("name") ?? "";
name.focus();
if (name.value) join();

async function join() {
  const player = name.value.trim();
  byId("fault").textContent = "";
  byId("play").toggleAttribute("disabled", true);
  try {
    // A rebuilt server may be away for minutes.
    const client = new Client(
      new URL(".", location.href),
      { name: player },
      { resumeMs: Infinity },
    );
    await play(client, player);
  } catch (error) {
    byId("fault").textContent = error instanceof Error ? error.message : String(error);
  }
  byId("play").toggleAttribute("disabled", false);
  showDoor(true);
  name.focus();
}

/**
 * Rejects with why the session ended.
 * @param {Client} client
 * @param {string} player
 */
async function play(client, player) {
  const stage = new Stage(client);
  const hud = new Hud(client);
  new ItemList(client);
  await client.connect();

  const ended = new AbortController();
  const controls = new Controls(client, stage, (error) => hud.refuse(error), ended.signal);
  const draw = () => {
    if (ended.signal.aborted) return;
    requestAnimationFrame(draw);
    controls.update();
    stage.draw(controls);
    hud.update(stage, controls);
  };
  history.replaceState(null, "", `?${new URLSearchParams({ name: player })}`);
  document.title = `${player} · zoned`;
  // To try things from the browser's console.
  Object.assign(window, { client });
  showDoor(false);
  draw();
  await client.waitUntil(() => false).finally(() => ended.abort());
}

/** @param {boolean} isShown */
function showDoor(isShown) {
  byId("door").hidden = !isShown;
  byId("hud").hidden = isShown;
}
