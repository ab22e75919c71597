import assert from "node:assert/strict";
import { test } from "node:test";
import { reset } from "./support/frames.js";
import { Gateway } from "./support/gateway.js";

const sword = (id, data = {}) => ({ id, kind: "sword", data: JSON.stringify(data) });
const held = ({ replica }) => [[...replica.items.keys()].join(" "), replica.hasAllItems];

/** With a client that has been sent all its items, which are `a`, `b` and `c`. */
async function stocked(t) {
  const gateway = await Gateway.joined(t);
  const changed = [sword("a"), sword("b"), sword("c")];
  gateway.say({ items: { isFirst: true, changed, isLast: true } });
  return gateway;
}

test("items are asked for, and come in parts with their data parsed", async (t) => {
  const gateway = await Gateway.joined(t);
  const { client } = gateway;
  assert.equal(gateway.heard("hello")[0].wantsItems, true);
  assert.deepEqual(held(client), ["", false]);

  const complete = client.waitUntil(() => client.replica.hasAllItems);
  gateway.say({ items: { isFirst: true, changed: [sword("a", { damage: 7 })] } });
  assert.deepEqual(held(client), ["a", false]);
  gateway.say({ items: { changed: [{ id: "b", kind: "ring" }], isLast: true } });
  await complete;
  assert.deepEqual(Object.fromEntries(client.replica.items), {
    a: { id: "a", kind: "sword", data: { damage: 7 } },
    b: { id: "b", kind: "ring", data: null },
  });
});

test("listeners hear which items changed and which were removed", async (t) => {
  const gateway = await stocked(t);
  const heard = [];
  gateway.client.on("items", (changes) => heard.push(changes, held(gateway.client)));
  gateway.say({ items: { changed: [sword("a", 2)], removed: ["b", "unheard of"] } });
  assert.deepEqual(heard, [
    {
      changed: [{ id: "a", kind: "sword", data: 2 }],
      removed: [{ id: "b", kind: "sword", data: {} }],
    },
    ["a c", true],
  ]);
});

test("items outlast a pause and a reset, and stale ones go with the last part", async (t) => {
  const gateway = await stocked(t);
  const { client } = gateway;
  const removed = [];
  client.on("items", (changes) => removed.push(...changes.removed.map((it) => it.id)));
  gateway.say({ paused: {} });
  gateway.say(reset({ zone: "crypt" }));
  assert.deepEqual(held(client), ["a b c", true]);

  gateway.say({ items: { isFirst: true, changed: [sword("a"), sword("d")] } });
  assert.deepEqual(held(client), ["a b c d", false]);
  gateway.say({ items: { removed: ["c"], isLast: true } });
  assert.deepEqual(held(client), ["a d", true]);
  assert.deepEqual(removed, ["c", "b"]);
});

test("a listing that a lost connection cuts short counts for nothing", async (t) => {
  const gateway = await stocked(t);
  gateway.say({ items: { isFirst: true, changed: [sword("a"), sword("d")] } });
  gateway.drop();
  gateway.pass(200);
  gateway.admit();
  assert.equal(gateway.heard("hello")[0].wantsItems, true);
  assert.deepEqual(held(gateway.client), ["a b c d", false]);

  gateway.say({ items: { isFirst: true, changed: [sword("b")], isLast: true } });
  assert.deepEqual(held(gateway.client), ["b", true]);
});

for (const [fault, damage] of Object.entries({
  "data that is not JSON": { changed: [sword("d"), { ...sword("e"), data: "{" }] },
  "an item without an id": { changed: [sword("d"), { kind: "sword" }] },
  "a kind that is not text": { changed: [{ ...sword("d"), kind: 7 }] },
  "removals that are not a list": { removed: "a" },
  "a removal that is not text": { removed: ["a", 7] },
})) {
  test(`a message with ${fault} ends the session, and changes no item`, async (t) => {
    const gateway = await stocked(t);
    gateway.say({ items: { isFirst: true, ...damage } });
    assert.equal(gateway.client.ending?.reason, "protocol_error");
    assert.deepEqual(held(gateway.client), ["a b c", true]);
  });
}
