// What the gateways of earlier releases answered, replayed to this client.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { Gateway, listen } from "./support/gateway.js";

const FOLDER = new URL("../../../tests/fixtures/", import.meta.url);
const sets = readdirSync(FOLDER, { withFileTypes: true }).filter((it) => it.isDirectory());

/** Has the client do what the recorded one did, and returns the outcomes of its requests. */
function replay(gateway, lines) {
  const { client } = gateway;
  const outcomes = [];
  for (const line of lines) {
    const text = line.slice(2);
    const message = text.startsWith("{")
      ? JSON.parse(text)
      : Uint8Array.from(Buffer.from(text, "hex"));
    if (line.startsWith("<")) {
      gateway.say(message);
    } else if (message.hello) {
      gateway.socket.dispatchEvent(new Event("open"));
    } else if (message.steer) {
      client.steer({ target: message.steer.target });
    } else if (message.request) {
      const { interact } = message.request;
      const outcome = interact ? client.interact(interact.placement) : client.reset();
      outcomes.push(outcome.catch((error) => error.reason));
    }
  }
  return Promise.all(outcomes);
}

test("there are fixtures", () => assert.ok(sets.length > 0));

for (const { name } of sets) {
  test(`the client understands what the gateway of ${name} answered`, async (t) => {
    const file = readFileSync(new URL(`${name}/exchange-websocket.txt`, FOLDER), "utf8");
    const gateway = new Gateway(t);
    const { client } = gateway;
    const heard = listen(client, "event");
    const messages = new Map();
    client.on("message", ({ kind, payload }) => messages.set(kind, [...payload]));
    const connected = client.connect();

    assert.deepEqual(await replay(gateway, file.trimEnd().split("\n")), [
      { state: "open", value: 0, revision: 1n },
      "not_interactable",
      { state: "ready", value: 8, revision: 1n },
      "reset_refused",
    ]);
    await connected;
    assert.deepEqual(heard, ["event chest opened"]);
    assert.deepEqual(messages.get("echo"), [0, 255]);

    const { zone, content, entities, inventory } = client.replica;
    const wolf = [...entities.values()].find((it) => it.archetype.name === "wolf");
    const { x, z } = client.position();
    assert.ok(Math.hypot(x - 8, z - 6) < 0.01, `${x} ${z}`);
    assert.deepEqual([zone.name, content.walls.length, wolf.fields.hp], ["town", 1, 30]);
    assert.deepEqual([...inventory], [["gold", 10n]]);
    assert.equal(client.objects.get("chest").visualVariant, "chest.open");
    assert.deepEqual(client.binding, { bound: 6, resolved: 6 });
  });
}
