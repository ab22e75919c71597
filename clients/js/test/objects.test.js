import assert from "node:assert/strict";
import { test } from "node:test";
import { Objects } from "../src/view/objects.js";
import { CONTENT, EPOCH_MS, frame, leave, object, record, reset } from "./support/frames.js";
import { Gateway, listen } from "./support/gateway.js";

const BINDINGS = ["bound", "changed", "unbound"];
const withHerb = (values) => reset({}, object(1, [18, 8], values));

test("an object is bound, changed and unbound by its placement id", async (t) => {
  const gateway = await Gateway.joined(t);
  const { client } = gateway;
  const lines = listen(client, ...BINDINGS);

  gateway.say(frame(1, object(1, [18, 8])));
  const { label, prompt, visualVariant, verbs, reach } = client.objects.get("mint");
  assert.deepEqual(
    [label, prompt, visualVariant, verbs, reach],
    ["Herb", "Pick", "leafy", ["use"], 2],
  );
  assert.equal(client.distanceTo("mint"), 1.5);
  gateway.say(frame(1, record(1, { value: 2, revision: 1 })));
  gateway.say(frame(1, record(1, { value: 2, revision: 1 })));
  assert.equal(client.objects.get("mint").revision, 1n);
  gateway.say(frame(1, leave(1)));

  assert.deepEqual(lines, [
    "bound mint available",
    "changed mint available",
    "unbound mint available",
  ]);
  assert.equal(client.distanceTo("mint"), undefined);
});

test("an object respawns at its deadline without a frame, and only once", async (t) => {
  const gateway = await Gateway.joined(t, withHerb());
  const lines = listen(gateway.client, ...BINDINGS);
  gateway.pass(50);
  gateway.say(
    frame(1, record(1, { state: "claimed", revision: 1, respawn_at_ms: EPOCH_MS + 1000 })),
  );
  gateway.pass(949);
  assert.deepEqual(lines, ["unbound mint available"]);

  gateway.pass(1);
  const { state, revision, respawnAtMs } = gateway.client.objects.get("mint");
  assert.deepEqual([state, revision, respawnAtMs], ["available", 1n, 0]);
  gateway.say(frame(19, record(1, { revision: 1 })));
  assert.deepEqual(lines, ["unbound mint available", "bound mint available"]);
});

test("an object that left does not respawn, and a deadline years away waits", async (t) => {
  const claimed = (afterMs) => ({ state: "claimed", respawn_at_ms: EPOCH_MS + afterMs });
  const far = object(2, [9, 9], { placement: "sage", ...claimed(2 ** 40) });
  const gateway = await Gateway.joined(t, reset({}, object(1, [18, 8], claimed(500)), far));
  gateway.say(frame(1, leave(1)));
  gateway.pass(5000);
  assert.equal(gateway.client.objects.size, 0);
});

test("a reset unbinds everything before the new zone is announced", async (t) => {
  const gateway = await Gateway.joined(t, withHerb());
  const lines = listen(gateway.client, ...BINDINGS, "zone");
  gateway.say(reset({ zone: "crypt:1" }, object(1, [3, 3])));
  assert.deepEqual(lines, ["unbound mint available", "zone crypt:1", "bound mint available"]);
});

test("a number that is used again in one frame is another object", async (t) => {
  const gateway = await Gateway.joined(t, withHerb());
  const lines = listen(gateway.client, ...BINDINGS, "entered", "left");
  gateway.say(frame(1, leave(1), object(1, [3, 3], { placement: "sage" })));
  assert.deepEqual(lines, [
    "unbound mint available",
    "left 1",
    "entered 1",
    "bound sage available",
  ]);
});

test("what the content lacks is shown, but takes no verbs", async (t) => {
  const stray = object(2, [9, 9], { placement: "stray", definition: "constructor" });
  const { client } = await Gateway.joined(
    t,
    reset({}, object(1, [18, 8], { state: "toString" }), stray),
    CONTENT,
  );
  const looks = [...client.objects.values()].map((it) => [
    it.isResolved,
    it.visualVariant,
    it.interactable,
    it.verbs,
  ]);
  assert.deepEqual(looks, [
    [true, "leafy", false, []],
    [false, "", false, []],
  ]);
  assert.deepEqual(client.binding, { bound: 2, resolved: 1 });
});

test("an object follows its path on the server's clock", async (t) => {
  const path = { path: [18, 0, 8, 22, 0, 8], path_speed: 2, path_mode: 2, stamp_ms: EPOCH_MS };
  const gateway = await Gateway.joined(t, withHerb(path));
  gateway.pass(2500);
  assert.deepEqual(gateway.client.drawnPosition(1), { x: 21, y: 0, z: 8 });
});

test("an object has its public properties", () => {
  const entity = (x, json) => ({
    id: 1,
    archetype: { name: "object" },
    segment: { origin: { x, y: 0, z: 8 } },
    fields: { placement: "mint", state: "available", path: [], "zoned.properties": json },
  });
  const objects = new Objects();
  const show = (left, entered) => {
    objects.follow({ left, entered, updated: [] }, { definitions: {} }, 0);
    return objects.bound.get("mint").properties;
  };
  const [bare, named] = [entity(18, ""), entity(19, '{"text":"Hi"}')];
  assert.deepEqual(show([], [bare]), {});
  assert.deepEqual(show([bare], [named]), { text: "Hi" });
});

test("an object that leaves and enters in one frame stays bound, at its new place", async (t) => {
  const gateway = await Gateway.joined(t, withHerb());
  gateway.say(frame(1, leave(1), object(1, [20, 8])));
  assert.equal(gateway.client.distanceTo("mint"), 3.5);
  assert.deepEqual(gateway.client.objects.get("mint").properties, {});
});
