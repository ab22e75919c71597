import assert from "node:assert/strict";
import { test } from "node:test";
import { separation, shapeOf } from "../src/view/shapes.js";
import { slide } from "../src/view/slide.js";
import {
  CONTENT,
  clock,
  EPOCH_MS,
  frame,
  object,
  own,
  player,
  reset,
  turn,
} from "./support/frames.js";
import { Gateway } from "./support/gateway.js";
import { seeded } from "./support/vectors.js";

const EAST = { direction: { x: 1, z: 0 } };

function assertNear(found, [x, z], within = 0.005) {
  const off = Math.hypot(found.x - x, found.z - z);
  assert.ok(off <= within, `(${found.x}, ${found.z}) is not (${x}, ${z})`);
}

/** Answers the first ping, so that `rttMs` has passed. */
function time(gateway, rttMs) {
  gateway.pass(rttMs);
  gateway.say({ pong: { number: 1 } });
}

test("the clock follows the quickest frame, and half the round trip", async (t) => {
  const gateway = await Gateway.joined(t);
  const ahead = () => gateway.client.nowMs() - EPOCH_MS - gateway.nowMs;
  time(gateway, 80);
  assert.deepEqual([gateway.client.roundTripMs, ahead()], [80, 40]);
  gateway.say(frame(2));
  assert.equal(ahead(), 60);
  gateway.pass(1000);
  gateway.say(frame(1, clock(EPOCH_MS + 1000)));
  assert.equal(ahead(), 60);
  gateway.pass(4500);
  gateway.say(frame(90));
  assert.equal(ahead(), -40);
});

test("a correction fades over 100 ms, a teleport snaps, and a pause stops all", async (t) => {
  const gateway = await Gateway.joined(t, reset({}, player(1, "bob", [10, 10], [4, 0])));
  const drawn = () => gateway.client.drawnPosition(1);
  gateway.pass(250);
  gateway.say(frame(5, turn(1, [11, 11])));
  assertNear(gateway.client.positionOf("bob"), [11, 11]);
  for (const z of [10, 10.5, 11, 11]) {
    assertNear(drawn(), [11, z]);
    gateway.pass(50);
  }
  gateway.say(frame(4, turn(1, [30, 11], [4, 0])));
  assertNear(drawn(), [30, 11]);
  gateway.say({ paused: {} });
  gateway.pass(1000);
  assertNear(drawn(), [30, 11]);
});

for (const rttMs of [0, 30, 120, 400]) {
  test(`at a round trip of ${rttMs} ms the avatar starts at once and never moves back`, async (t) => {
    const gateway = await Gateway.joined(t);
    time(gateway, rttMs);
    // The zone, on the clock of its frames' arrival: it hears a steer a round trip after it is sent.
    const zone = { x: 16, speed: 0, tick: 0, sent: [] };
    const path = [];
    while (gateway.nowMs < 2500) {
      gateway.pass(1);
      if (gateway.nowMs === 1020 || gateway.nowMs === 1445) {
        const speed = zone.sent.length === 0 && zone.speed === 0 ? 6 : 0;
        const number = gateway.client.steer(speed ? EAST : null);
        zone.sent.push({ number, speed, atMs: gateway.nowMs + rttMs });
      }
      if (gateway.nowMs % 50 === 0) {
        const steer = zone.sent[0]?.atMs < gateway.nowMs ? zone.sent.shift() : undefined;
        zone.speed = steer?.speed ?? zone.speed;
        zone.x += zone.speed * 0.05;
        if (steer) {
          const [tick, moved] = [gateway.nowMs / 50, turn(0, [zone.x, 8], [zone.speed, 0])];
          gateway.say(frame(tick - zone.tick, moved, own({ steered: steer.number })));
          zone.tick = tick;
        }
      }
      path[gateway.nowMs] = gateway.client.predictedPosition().x;
    }
    assert.ok(path[1020 + 55] > 16.02, "it moves within a tick");
    for (let ms = 1001; ms <= 2500; ms++) {
      const step = path[ms] - path[ms - 1];
      assert.ok(step > -1e-4 && step < 0.0061, `a step of ${step} at ${ms} ms`);
    }
    assertNear(gateway.client.predictedPosition(), [zone.x, 8]);
  });
}

test("a steer that the server did not follow is taken back smoothly", async (t) => {
  const gateway = await Gateway.joined(t);
  time(gateway, 100);
  gateway.client.steer(EAST);
  gateway.pass(50);
  gateway.client.steer(null);
  gateway.pass(150);
  assertNear(gateway.client.predictedPosition(), [16.3, 8]);
  gateway.say(frame(6, own({ steered: 2 })));
  for (const x of [16.3, 16.15, 16]) {
    assertNear(gateway.client.predictedPosition(), [x, 8]);
    gateway.pass(50);
  }
});

test("prediction stops at what is solid for this avatar, and at nothing else", async (t) => {
  const [herb, [wall]] = [CONTENT.definitions.herb, CONTENT.walls];
  const solid = { ...herb, states: { available: { ...herb.states.available, solid: true } } };
  const crate = (values) => [
    object(1, [19, 8], { definition: "crate", footprint: [1, 1], ...values }),
  ];
  const cases = [
    ["a wall", 19.5, {}, {}],
    ["another layer", 22, { layer: 31 }, { layers: 1 }],
    ["another world state", 22, { world_states: 2 ** 31 }, { world_states: 1 }],
    ["the last world state", 19.5, { world_states: 2 ** 31 }, {}],
    ["a floor above", 22, { heights: [2, null] }, { heights: [0, 2] }],
    ["a solid object", 18, {}, {}, crate()],
    ["an object below", 19.5, {}, { heights: [0, 2] }, crate({ heights: [-3, 0] })],
    ["an object that is not solid", 19.5, {}, {}, [object(1, [18, 8])]],
  ];
  for (const [about, x, changed, owned, records = []] of cases) {
    await t.test(about, async (t) => {
      const content = {
        ...CONTENT,
        walls: [{ ...wall, ...changed }],
        definitions: { herb, crate: solid },
      };
      const gateway = await Gateway.joined(t, reset(owned, ...records), content);
      gateway.client.steer({ target: { x: 22, z: 8 } });
      gateway.pass(1500);
      assertNear(gateway.client.predictedPosition(), [x, 8]);
    });
  }
});

test("a target is not predicted in another zone", async (t) => {
  const gateway = await Gateway.joined(t);
  gateway.client.steer({ target: { x: 1, z: 1 } });
  gateway.say(reset({ zone: "crypt:1" }));
  gateway.pass(500);
  assertNear(gateway.client.predictedPosition(), [16, 8]);
});

const ROOM = { min: { x: -20, z: -20 }, max: { x: 50, z: 20 } };

test("a disc slides along tiles without catching on their seams", () => {
  const shapes = Array.from({ length: 40 }, (_, x) => ({
    type: "box",
    min: [x, 0],
    max: [x + 1, 1],
  }));
  assertNear(
    slide({ radius: 0.5, zone: ROOM, shapes }, { x: 0.5, z: 1.5 }, { x: 30, z: -30 }),
    [30.5, 1.5],
  );
});

test("distances to every shape are right, inside and out", () => {
  const corners = [
    [0, 0],
    [4, 0],
    [0, 3],
  ];
  const cases = [
    [{ type: "circle", centre: [1, 1], radius: 1 }, [4, 5], 4],
    [{ type: "box", min: [0, 0], max: [2, 4] }, [5, 8], 5],
    [{ type: "box", min: [0, 0], max: [2, 4] }, [0.5, 2], -0.5],
    // An eighth of a turn takes its own X towards -Z.
    [shapeOf([4, 1, Math.PI / 4], { x: 0, z: 0 }), [3, -3], Math.hypot(3, 3) - 2],
    [{ type: "triangle", corners }, [4, 3], 2.4],
    [{ type: "triangle", corners: corners.toReversed() }, [1, 0.5], -0.5],
    [{ type: "triangle", corners }, [-3, -4], 5],
  ];
  for (const [shape, [x, z], distance] of cases) {
    assert.ok(
      Math.abs(separation(shape, { x, z }).distance - distance) < 1e-9,
      JSON.stringify(shape),
    );
  }
});

test("no move ends in a shape or outside the bounds", () => {
  const random = seeded(2);
  const spread = (range) => (random() * 2 - 1) * range;
  const zone = { min: { x: -8, z: -8 }, max: { x: 8, z: 8 } };
  for (let round = 0; round < 40; round++) {
    const all = Array.from({ length: 4 }, () => [
      shapeOf([random() * 2], { x: spread(8), z: spread(8) }),
      shapeOf([random() * 5, random(), spread(3)], { x: spread(8), z: spread(8) }),
      { type: "triangle", corners: [0, 1, 2].map(() => [spread(8), spread(8)]) },
    ]);
    let at = { x: 0, z: 0 };
    const shapes = all.flat().filter((shape) => separation(shape, at).distance > 0.5);
    for (let move = 0; move < 20; move++) {
      at = slide({ radius: 0.5, zone, shapes }, at, { x: spread(6), z: spread(6) });
      assert.ok(Math.max(Math.abs(at.x), Math.abs(at.z)) <= 7.5);
      assert.ok(
        shapes.every((shape) => separation(shape, at).distance > 0.49),
        `round ${round}`,
      );
    }
  }
});
