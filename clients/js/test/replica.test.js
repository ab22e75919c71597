import assert from "node:assert/strict";
import { test } from "node:test";
import { alongPath } from "../src/view/path.js";
import { Replica } from "../src/wire/replica.js";
import { bytes, seeded, valueIn, vectors } from "./support/vectors.js";

const { documents, frames, damaged } = vectors("session");
const lookUp = (hash) => JSON.stringify(documents[hash]);

function after(count) {
  const replica = new Replica();
  for (const { hex } of frames.slice(0, count)) replica.apply(bytes(hex), lookUp);
  return replica;
}

function shown(replica) {
  const entities = [...replica.entities].map(([id, { archetype, segment, fields }]) => {
    const [origin, velocity] = [segment.origin, segment.velocity].map((it) => [it.x, it.y, it.z]);
    const { start } = segment;
    return [id, { archetype: archetype.name, origin, velocity, start, fields: { ...fields } }];
  });
  return { tick: replica.tick, time_ms: replica.timeMs, entities: Object.fromEntries(entities) };
}

function expected(view) {
  const copy = structuredClone(view);
  for (const { archetype, fields } of Object.values(copy.entities)) {
    const declared = documents["schema-1"].archetypes.find((it) => it.name === archetype).fields;
    for (const { name, codec } of declared.filter((it) => it.name in fields)) {
      fields[name] = valueIn(codec, fields[name]);
    }
  }
  return copy;
}

for (const [index, { about, view }] of frames.entries()) {
  test(`the view is exact after ${about}`, () => {
    assert.deepEqual(shown(after(index + 1)), expected(view));
  });
}

for (const { about, hex } of damaged) {
  test(`a frame is refused, and changes nothing, if ${about}`, () => {
    const replica = after(1);
    assert.throws(() => replica.apply(bytes(hex), lookUp), RangeError);
    assert.deepEqual(shown(replica), expected(frames[0].view));
  });
}

test("the first frame must be a reset", () => {
  assert.throws(() => after(0).apply(bytes("01"), lookUp), /not a reset/);
});

test("a frame that is cut or corrupted anywhere either applies or is refused whole", () => {
  const random = seeded(1);
  let refused = 0;
  for (const [index, { hex }] of [...frames.entries()].slice(1)) {
    const whole = bytes(hex);
    const cut = Array.from(whole, (_, length) => whole.slice(0, length));
    const corrupt = Array.from({ length: 200 }, () =>
      whole.with(Math.floor(random() * whole.length), Math.floor(random() * 256)),
    );
    for (const frame of [...cut, ...corrupt]) {
      const replica = after(index);
      try {
        replica.apply(frame, lookUp);
      } catch (error) {
        refused++;
        assert.ok(error instanceof RangeError, error);
        assert.deepEqual(shown(replica), expected(frames[index - 1].view));
      }
      assert.equal(replica.avatar.archetype.name, "player");
    }
  }
  assert.ok(refused > 500, `only ${refused} were refused`);
});

test("extrapolation follows the segment, and stops at the bounds", () => {
  const replica = after(2);
  const at = (ticks) => replica.extrapolate(replica.avatar, replica.tick + ticks);
  assert.deepEqual(at(0.5), { x: 16.25 + 5.000030518509476 * 0.025, y: 0, z: 8 });
  assert.deepEqual(at(1000), { x: 64, y: 0, z: 8 });
});

test("objects on paths are where the vectors say", () => {
  const { path, path_speed, cases } = vectors("paths");
  assert.ok(cases.length > 0);
  for (const { path_mode, stamp_ms, now_ms, at } of cases) {
    const { x, y, z } = alongPath(path, path_mode, path_speed, stamp_ms, now_ms);
    assert.deepEqual([x, y, z], at, `${path_mode} at ${now_ms}`);
  }
});
