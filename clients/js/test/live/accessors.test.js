import assert from "node:assert/strict";
import { test } from "node:test";
import { readCaveBeastFields, readPlayerFields } from "../generated/zoned-fields.ts";
import { Server } from "./server.js";

test("written accessors read a field of every type", async (t) => {
  const server = await Server.start(t, { game: "menagerie", world: "demo" });
  const client = await server.join("ann");
  const beast = () => client.replica.entities.values().map(readCaveBeastFields).find(Boolean);
  await client.waitUntil(beast);

  assert.deepEqual(beast(), {
    isTame: true,
    class: -3,
    range: 2 ** 32 - 1,
    debt: -(2n ** 60n),
    xp: 2n ** 60n + 1n,
    born: 0,
    value2ndWind: 1.5,
    mood: "very angry",
    lean: [1, -2],
    gaze: [0, 1, 0],
    tilt: [0, 0, 0, 1],
    entity: 7,
    nickName: "Zoë",
    brand: Uint8Array.of(1, 2),
    past: ["very angry", "calm"],
    trail: [[1, 0]],
    secret: undefined,
  });
  assert.deepEqual(readPlayerFields(client.replica.avatar), { mana: 40 });
});
