import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "../src/index.js";
import { frame, own, reset, turn } from "./support/frames.js";
import { Gateway, listen } from "./support/gateway.js";

test("frames are acknowledged within 250 ms, a few times a second, and not in a pause", async (t) => {
  const gateway = await Gateway.joined(t);
  for (let tick = 1; tick <= 21; tick++) {
    gateway.pass(50);
    gateway.say(frame(1));
  }
  gateway.pass(250);
  const ticks = () => gateway.heard("ack").map((it) => it.tick);
  assert.deepEqual(ticks(), [0, 3, 7, 11, 15, 19, 21]);

  gateway.say(frame(1));
  gateway.say({ paused: {} });
  gateway.pass(1000);
  gateway.say(reset({ tick: 5 }));
  assert.deepEqual(ticks().slice(7), [5]);
});

test("ten seconds of silence is a lost connection", async (t) => {
  const gateway = await Gateway.joined(t);
  gateway.pass(9999);
  assert.deepEqual([gateway.client.status, gateway.heard("ping").length], ["playing", 5]);
  gateway.pass(1);
  assert.deepEqual([gateway.client.status, gateway.socket.isClosed], ["resuming", true]);
});

test("a resumed login sends its steer, requests and messages again, but gets no documents", async (t) => {
  const gateway = await Gateway.joined(t);
  const { client } = gateway;
  const lines = listen(client, "status");
  client.steer({ target: { x: 1, z: 2 } });
  const first = client.interact("mint");
  gateway.drop();
  const second = client.reset();
  client.sendMessage("wave", "hi");
  gateway.pass(200);
  gateway.admit();

  const [{ resumeLogin, knownDocuments }] = gateway.heard("hello");
  assert.deepEqual([resumeLogin, knownDocuments], ["first", ["schema", "content"]]);
  assert.deepEqual(gateway.socket.sent.slice(2, -1), [
    { steer: { number: 1, target: { x: 1, z: 2 }, zone: "town" } },
    {
      request: { number: 1, interact: { placement: "mint", verb: "", payload: "" }, zone: "town" },
    },
    { request: { number: 2, reset: {}, zone: "town" } },
    { game: { kind: "wave", payload: "aGk=" } },
  ]);
  gateway.say({
    reply: { number: 1, interacted: { state: "claimed", revision: "18446744073709551615" } },
  });
  gateway.say({ reply: { number: 2, reset: 0 } });
  assert.deepEqual(
    [await first, await second],
    [{ state: "claimed", value: 0, revision: 2n ** 64n - 1n }, 0],
  );
  assert.deepEqual(lines, ["status resuming", "status playing"]);
});

test("a login resumes with its renewed token", async (t) => {
  const gateway = await Gateway.joined(t);
  gateway.client.renewToken("fresh");
  gateway.drop();
  gateway.pass(200);
  gateway.admit();
  assert.equal(gateway.heard("hello")[0].token, "fresh");
});

test("resuming gives up after 30 seconds, and says which requests may have run", async (t) => {
  const gateway = await Gateway.joined(t);
  const sent = gateway.client.interact("mint");
  gateway.drop();
  const unsent = gateway.client.interact("sage");
  while (gateway.client.status === "resuming") {
    gateway.pass(100);
    gateway.drop();
  }
  assert.ok(gateway.nowMs >= 30_000 && gateway.nowMs <= 32_100, `${gateway.nowMs}`);
  assert.ok(gateway.sockets.length < 40);
  await assert.rejects(sent, { reason: "outcome_unknown" });
  await assert.rejects(unsent, { reason: "disconnected" });
  assert.equal(gateway.timerCount, 0);
});

for (const [reason, status] of Object.entries({
  too_slow: "resuming",
  unavailable: "resuming",
  taken_over: "ended",
  newer_word: "ended",
})) {
  test(`a session that is closed as ${reason} is ${status}`, async (t) => {
    const gateway = await Gateway.joined(t);
    gateway.say({ closed: { reason, message: "why" } });
    assert.equal(gateway.client.status, status);
    assert.equal(
      gateway.client.ending?.message,
      status === "ended" ? `why (${reason})` : undefined,
    );
  });
}

test("a damaged frame ends the session, and an unknown message does not", async (t) => {
  const gateway = await Gateway.joined(t);
  const waiting = gateway.client.waitUntil(() => false);
  gateway.say({ weather: { rain: true } });
  assert.equal(gateway.client.status, "playing");
  gateway.say(frame(1, turn(9, [1, 1])));
  await assert.rejects(waiting, { reason: "protocol_error", message: /entity 9 is not in view/ });
  assert.ok(gateway.socket.isClosed);
  assert.deepEqual(gateway.client.predictedPosition(), { x: 16, y: 0, z: 8 });
});

test("only 16 requests are unanswered at once, and a pause sends none twice", async (t) => {
  const gateway = await Gateway.joined(t);
  const [first] = Array.from({ length: 20 }, () => gateway.client.interact("mint"));
  gateway.say({ paused: {} });
  gateway.say(reset());
  assert.equal(gateway.heard("request").length, 16);
  gateway.say({ reply: { number: 1, refused: "cooldown" } });
  await assert.rejects(first, { name: "ZonedError", reason: "cooldown" });
  assert.equal(gateway.heard("request").at(-1).number, 17);
});

test("repeating a request in doubt asks under the same number", async (t) => {
  const gateway = await Gateway.joined(t);
  for (const [placement, number] of [
    ["mint", 1],
    ["mint", 1],
    ["sage", 2],
    ["mint", 3],
  ]) {
    const call = gateway.client.interact(placement);
    assert.equal(gateway.heard("request").at(-1).number, number);
    gateway.say({ reply: { number, refused: "outcome_unknown" } });
    await assert.rejects(call, { reason: "outcome_unknown" });
  }
});

test("steering a thousand times a second stays within the gateway's rate", async (t) => {
  const gateway = await Gateway.joined(t);
  for (let x = 1; x <= 1000; x++) {
    gateway.client.steer({ direction: { x, z: 0 } });
    gateway.pass(1);
  }
  gateway.pass(10);
  assert.equal(gateway.client.steer({ direction: { x: 1000, z: 0 } }), 1000);
  assert.equal(gateway.heard("steer").length, 101);
  assert.deepEqual(gateway.heard("steer").at(-1), { number: 1000, direction: { x: 1000, z: 0 } });
});

test("steers that a stalled network holds stay within the gateway's burst", async (t) => {
  const gateway = await Gateway.joined(t);
  const steerFor = (ms) => {
    const before = gateway.heard("steer").length;
    for (let passed = 0; passed < ms; passed += 5) {
      gateway.client.steer({ direction: { x: gateway.nowMs, z: 1 } });
      gateway.pass(5);
    }
    return gateway.heard("steer").length - before;
  };
  assert.equal(steerFor(9900), 279);
  gateway.say(frame(1));
  assert.equal(steerFor(1000), 101);
});

test("a merged steer is sent ahead of a request, a message or leaving", async (t) => {
  const gateway = await Gateway.joined(t);
  const { client, socket } = gateway;
  const count = socket.sent.length;
  const turn = (x) => client.steer({ direction: { x, z: 0 } });
  for (const x of [1, 2, 3]) turn(x);
  const unanswered = assert.rejects(client.interact("mint"), { reason: "outcome_unknown" });
  turn(4);
  client.sendMessage("wave");
  turn(5);
  await Promise.all([client.leave(), unanswered]);
  const sent = socket.sent.slice(count).map((it) => it.steer?.number ?? Object.keys(it)[0]);
  assert.deepEqual(sent, [1, 3, "request", 4, "game", 5]);
});

test("every pause before resuming is random, the first included", async (t) => {
  const gateway = await Gateway.joined(t);
  const random = t.mock.method(Math, "random");
  const pausesMs = (chance) => {
    random.mock.mockImplementation(() => chance);
    const pauses = Array.from({ length: 6 }, () => {
      const [lostMs, count] = [gateway.nowMs, gateway.sockets.length];
      gateway.drop();
      while (gateway.sockets.length === count) gateway.pass(1);
      return gateway.nowMs - lostMs;
    });
    gateway.admit();
    return pauses;
  };
  assert.deepEqual(pausesMs(0), [100, 200, 400, 800, 1000, 1000]);
  assert.deepEqual(pausesMs(0.5), [150, 300, 600, 1200, 1500, 1500]);
});

test("a corrected report says where the server has the player", async (t) => {
  const gateway = await Gateway.joined(t);
  const positions = [];
  gateway.client.on("corrected", (at) => positions.push(at));
  gateway.client.steer({ report: { x: 50, y: 0, z: 8, yaw: 1 } });
  gateway.say(frame(1, turn(0, [17, 8]), own({ steered: 1, corrected: 1 })));
  gateway.say(frame(1));
  assert.deepEqual(positions, [{ x: 17, y: 0, z: 8 }]);
});

test("game messages carry any bytes, and 64 wait through a pause", async (t) => {
  const gateway = await Gateway.joined(t);
  const [{ client }, payload, messages] = [gateway, Uint8Array.of(0, 255, 254), []];
  client.on("message", (message) => messages.push(message));
  gateway.say({ paused: {} });
  for (let count = 0; count < 64; count++) client.sendMessage("blob", payload);
  assert.throws(() => client.sendMessage("blob"), { reason: "rate_limited" });
  gateway.say(reset());
  assert.equal(gateway.heard("game").length, 64);
  gateway.say({ game: gateway.heard("game")[0] });
  assert.deepEqual(messages, [{ kind: "blob", payload }]);
});

test("game messages from a pause are sent in order, ahead of later ones", async (t) => {
  const gateway = await Gateway.joined(t);
  const { client } = gateway;
  const kinds = () => gateway.heard("game").map((it) => it.kind);
  client.on("status", (status) => client.sendMessage(status));
  client.sendMessage("before");
  gateway.say({ paused: {} });
  for (const kind of ["one", "two", "three"]) client.sendMessage(kind);
  assert.deepEqual(kinds(), ["before"]);

  gateway.say(reset({ zone: "crypt" }));
  gateway.say(reset({ zone: "crypt" }));
  assert.deepEqual(kinds(), ["before", "paused", "one", "two", "three", "playing"]);
});

test("a bad call fails by itself, and sends nothing", async (t) => {
  assert.throws(() => new Client("127.0.0.1:7700", { name: "ann" }), /expected a URL/);
  assert.throws(() => new Client("ws://127.0.0.1:7700", "ann"), /a credential is/);
  assert.throws(
    () => new Client("ws://127.0.0.1:7700", { name: "ann" }).steer(null),
    /await connect/,
  );

  const { client, socket } = await Gateway.joined(t);
  const count = socket.sent.length;
  assert.throws(() => client.steer({ direction: { x: NaN, z: 0 } }), /must be finite/);
  assert.throws(() => client.steer({ x: 1, z: 0 }), /an intent is/);
  assert.throws(() => client.sendMessage("k".repeat(129)), /at most 128 bytes/);
  await assert.rejects(client.interact("mint", "use", new Uint8Array(8193)), {
    reason: "payload_too_large",
  });
  assert.deepEqual([socket.sent.length, client.status], [count, "playing"]);
});

test("leaving, even from a listener or while resuming, stops everything", async (t) => {
  const gateway = await Gateway.joined(t);
  const { client } = gateway;
  const left = new Promise((resolve) => client.on("status", () => resolve(client.leave())));
  gateway.drop();
  await left;
  gateway.pass(60_000);
  assert.deepEqual(
    [client.ending.reason, gateway.sockets.length, gateway.timerCount],
    ["left", 1, 0],
  );
  await assert.rejects(client.interact("mint"), { reason: "left" });
});

test("a listener that throws is reported, and the others still hear", async (t) => {
  const gateway = await Gateway.joined(t);
  gateway.client.on("event", () => assert.fail("in a listener"));
  const lines = listen(gateway.client, "event");
  const later = t.mock.method(globalThis, "queueMicrotask", () => {}, { times: 1 });
  gateway.say({ event: { id: "picked", placement: "mint" } });
  assert.throws(later.mock.calls[0].arguments[0], /in a listener/);
  assert.deepEqual([lines, gateway.client.status], [["event mint picked"], "playing"]);
});
