import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { Gateway } from "./support/gateway.js";
import { bytes, vectors } from "./support/vectors.js";

const { documents, scenarios } = vectors("scenarios");

for (const { name, about, credential, steps } of scenarios) {
  test(`${name}: ${about}`, async (t) => {
    const run = begin(new Gateway(t, {}, credential));
    for (const [index, step] of steps.entries()) {
      const [[kind, value]] = Object.entries(step);
      const where = `step ${index}, ${JSON.stringify(step)}`;
      if (kind in ACTIONS) ACTIONS[kind](run, value);
      else if (kind in MEASURES) assertNear(MEASURES[kind](run.client, value), value, kind, where);
      else assert.deepEqual(FACTS[kind](run, value), value, where);
      await settle();
    }
  });
}

/** `answered` counts the sockets dealt with, and `checked` the messages compared on the latest. */
function begin(gateway) {
  const { client } = gateway;
  const run = { gateway, client, heard: [], results: {}, answered: 0, checked: 0 };
  const hear = (name, words) => client.on(name, (it) => run.heard.push(`${name} ${words(it)}`));
  hear("bound", (it) => `${it.placement} ${it.state}`);
  hear("changed", (it) => `${it.placement} ${it.state}`);
  hear("unbound", (it) => it.placement);
  hear("event", (it) => it.id);
  hear("message", (it) => `${it.kind} ${Buffer.from(it.payload)}`);
  client.connect();
  return run;
}

const ACTIONS = {
  wait: ({ gateway }, ms) => gateway.pass(ms),
  accept(run) {
    const { gateway } = run;
    for (let ms = 0; gateway.sockets.length === run.answered; ms++) {
      assert.ok(ms < 3000, "the client does not connect");
      gateway.pass(1);
    }
    run.answered = gateway.sockets.length;
    run.checked = 0;
    gateway.socket.dispatchEvent(new Event("open"));
  },
  refuse(run, duration) {
    for (let ms = 0; ms < duration; ms++) {
      run.gateway.pass(1);
      if (run.gateway.sockets.length > run.answered) run.gateway.drop();
      run.answered = run.gateway.sockets.length;
    }
  },
  drop: ({ gateway }) => gateway.drop(),
  receive: ({ gateway }, message) => gateway.say(message),
  frame: ({ gateway }, hex) => gateway.say(bytes(hex)),
  document: ({ gateway }, hash) =>
    gateway.say({ document: { hash, json: JSON.stringify(documents[hash]) } }),
  steer: ({ client }, intent) => client.steer(Object.keys(intent).length > 0 ? intent : null),
  interact: (run, { call, placement }) =>
    follow(run, call, run.client.interact(placement), (it) => ({
      ...it,
      revision: String(it.revision),
    })),
  reset: (run, { call, zone }) => follow(run, call, run.client.reset(zone), (reset) => ({ reset })),
  send: ({ client }, { kind, text }) => client.sendMessage(kind, text),
  renew: ({ client }, token) => client.renewToken(token),
};

const FACTS = {
  sent(run) {
    const all = withoutRepeats(run.gateway.socket.sent.filter((it) => !it.ping && !it.ack));
    const news = all.slice(run.checked);
    run.checked = all.length;
    return JSON.parse(JSON.stringify(news, withoutDefaults));
  },
  acked: ({ gateway }) => gateway.heard("ack").at(-1)?.tick,
  status: ({ client }) => client.status,
  ending: ({ client }) => client.ending?.reason,
  results: (run, calls) => mapValues(Object.entries(calls), (_, call) => run.results[call]),
  heard: (run) => run.heard.splice(0),
  zone: ({ client }) => client.replica.zone.name,
  objects: ({ client }) => mapValues(client.objects, (it) => it.state),
  inventory: ({ client }) => mapValues(client.replica.inventory, String),
  items: ({ client }) => mapValues(client.replica.items, ({ kind, data }) => ({ kind, data })),
  has_all_items: ({ client }) => client.replica.hasAllItems,
  corrected: ({ client }) => client.replica.avatar.fields.corrected,
};

const MEASURES = {
  round_trip_ms: (client) => client.roundTripMs,
  now_ms: (client) => client.nowMs(),
  predicted: (client) => listed(client.predictedPosition()),
  drawn: (client, entities) =>
    mapValues(Object.entries(entities), (_, id) => listed(client.drawnPosition(Number(id)))),
};

function follow({ results }, call, promise, shown) {
  results[call] = null;
  const finish = (result) => Object.assign(results, { [call]: result });
  promise.then(shown, (error) => ({ error: error.reason })).then(finish);
}

function withoutRepeats(messages) {
  let previous;
  return messages.filter(({ steer }) => {
    const isRepeat = steer && steer.number === previous;
    previous = steer?.number ?? previous;
    return !isRepeat;
  });
}

function withoutDefaults(key, value) {
  if (key !== "" && (!value || value.length === 0)) return undefined;
  return key === "knownDocuments" ? value.toSorted() : value;
}

function mapValues(entries, change) {
  return Object.fromEntries([...entries].map(([key, value]) => [key, change(value, key)]));
}

function listed(point) {
  return point ? [point.x, point.y, point.z] : null;
}

function assertNear(found, expected, kind, where) {
  if (expected === null) {
    assert.equal(found, null, where);
  } else if (typeof expected === "number") {
    const tolerance = kind.endsWith("_ms") ? 1 : 0.02;
    assert.ok(Math.abs(found - expected) <= tolerance, `found ${found} at ${where}`);
  } else {
    for (const key of Object.keys(expected)) assertNear(found[key], expected[key], kind, where);
  }
}
