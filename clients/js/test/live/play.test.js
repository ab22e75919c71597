import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "../../src/index.js";
import { listen } from "../support/gateway.js";
import { Server } from "./server.js";

const TIMEOUT = { timeout: 120_000 };
const LOOT = new Map([
  ["brass_key", 1n],
  ["gold", 10n],
]);

function isAt({ segment: { origin, velocity } }, x, z) {
  return Math.hypot(origin.x - x, origin.z - z) < 0.01 && velocity.x === 0 && velocity.z === 0;
}

function walk(client, x, z) {
  client.steer({ target: { x, z } });
  return client.waitUntil(() => isAt(client.replica.avatar, x, z));
}

const next = (client, name) => new Promise((resolve) => client.on(name, resolve));

test("two players see each other, and one opens a chest", TIMEOUT, async (t) => {
  const server = await Server.start(t);
  const ann = server.client("ann");
  const lines = listen(ann, "bound", "changed", "event");
  await ann.connect();
  await ann.waitUntil(() => ann.binding.bound === 6);
  assert.deepEqual([ann.binding.resolved, ann.objects.get("cache").prompt], [6, "Open"]);

  assert.deepEqual(await ann.interact("cache"), { state: "open", value: 0, revision: 1n });
  assert.deepEqual(ann.replica.inventory, LOOT);
  assert.deepEqual(
    lines.filter((it) => it.includes("cache")),
    ["bound cache closed", "event cache cache.opened", "changed cache open"],
  );
  await assert.rejects(ann.interact("gate"), { reason: "out_of_reach" });

  const bob = await server.join("bob");
  await walk(bob, 9, 12);
  await ann.waitUntil(() => ann.replica.others.some((it) => isAt(it, 9, 12)));
  assert.deepEqual(
    [bob.objects.get("cache").state, bob.replica.others[0].fields.name],
    ["closed", "ann"],
  );
  await bob.leave();
  await ann.waitUntil(() => ann.positionOf("bob") === undefined);
});

test("a client resumes through a restart, and its request runs once", TIMEOUT, async (t) => {
  const server = await Server.start(t);
  const documents = new Map();
  const ann = await server.join("ann", { documents, resumeMs: Infinity });
  const [firstBytes, lines] = [ann.traffic.receivedBytes, listen(ann, "status")];
  const opened = ann.interact("cache");
  await server.kill();
  if (ann.status === "playing") await next(ann, "status");
  const before = ann.traffic.receivedBytes;
  await server.restart();

  assert.equal((await opened).revision, 1n);
  await ann.waitUntil(() => ann.objects.get("cache")?.state === "open");
  assert.deepEqual([ann.replica.inventory, lines], [LOOT, ["status resuming", "status playing"]]);
  assert.equal(documents.size, 2);
  assert.ok(ann.traffic.receivedBytes - before < firstBytes / 2, "the documents came again");
  await walk(ann, 7, 11);
});

test("a vein respawns, and a warden resets the zone", TIMEOUT, async (t) => {
  const warden = await (await Server.start(t)).join("warden");
  await walk(warden, 9.5, 9.2);
  const lines = listen(warden, "bound", "changed", "unbound");
  await warden.interact("vein");
  await warden.waitUntil(() => warden.objects.get("vein").state === "full");
  await warden.interact("coin");
  assert.equal(await warden.reset(), 1);
  assert.deepEqual(lines, [
    "changed vein spent",
    "changed vein full",
    "unbound coin available",
    "bound coin available",
  ]);
});

test("prediction and the server agree on where a wall stops the player", TIMEOUT, async (t) => {
  const ann = await (await Server.start(t)).join("ann");
  ann.steer({ direction: { x: 1, z: 0 } });
  await ann.waitUntil(() => isAt(ann.replica.avatar, 19.1, 10));
  await ann.waitUntil(() => Math.abs(ann.predictedPosition().x - 19.1) < 0.01);

  const corrected = next(ann, "corrected");
  ann.steer({ report: { x: 21, y: 0, z: 10 } });
  assert.ok((await corrected).x < 19.11);
});

test("a portal leads to another zone with its own objects", TIMEOUT, async (t) => {
  const ann = await (await Server.start(t)).join("ann");
  ann.steer({ target: { x: 5, z: 17 } });
  await ann.waitUntil(() => ann.objects.has("hoard"));
  assert.match(ann.replica.zone.name, /^crypt:/);
  assert.deepEqual([ann.replica.content.map, ann.objects.has("cache")], ["crypt", false]);
});

test("a unique item reaches its player, and comes again at the next login", TIMEOUT, async (t) => {
  const server = await Server.start(t);
  const ann = await server.join("ann");
  await ann.waitUntil(() => ann.replica.hasAllItems);
  const id = await server.give("ann", "sword", { damage: 7 });
  const items = new Map([[id, { id, kind: "sword", data: { damage: 7 } }]]);
  await ann.waitUntil(() => ann.replica.items.has(id));
  assert.deepEqual(ann.replica.items, items);

  await ann.leave();
  const again = await server.join("ann");
  await again.waitUntil(() => again.replica.hasAllItems);
  assert.deepEqual(again.replica.items, items);
});

test("game code answers a message", TIMEOUT, async (t) => {
  const ann = await (await Server.start(t)).join("ann");
  const [answer, payload] = [next(ann, "message"), Uint8Array.of(0, 251, 255)];
  ann.sendMessage("echo", payload);
  assert.deepEqual(await answer, { kind: "echo", payload });
});

test("a client takes the next gateway when one is away", TIMEOUT, async (t) => {
  const [first, second] = [await Server.start(t), await Server.start(t)];
  await first.kill();
  const ann = new Client(`ws://${first.address},ws://${second.address}`, { name: "ann" });
  t.after(() => ann.leave());
  await ann.connect();
  assert.equal((await ann.interact("cache")).state, "open");
});

test("a session says why it cannot start or go on", TIMEOUT, async (t) => {
  const server = await Server.start(t);
  await assert.rejects(server.join(" "), { reason: "unauthenticated" });
  const first = await server.join("ann");
  await server.join("ann");
  await assert.rejects(
    first.waitUntil(() => false),
    { reason: "taken_over" },
  );
  await server.kill();
  await assert.rejects(server.join("bob"), { reason: "disconnected" });
});
