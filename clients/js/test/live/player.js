// `player.js URL NAME` takes the commands of `zoned play` that the test of all four clients needs.

import { createInterface } from "node:readline";
import { Client } from "../../src/index.js";

const [url, name] = process.argv.slice(2);
const client = new Client(url, { name });
const messages = [];
client.on("message", ({ kind, payload }) => {
  messages.push({ kind, text: Buffer.from(payload).toString() });
});

const COMMANDS = {
  look() {
    const { zone, inventory, items, others } = client.replica;
    return {
      zone: zone.name,
      inventory: Object.fromEntries(inventory),
      items: [...items.values()],
      players: others.map((it) => it.fields.name).sort(),
    };
  },
  use: (placement) => client.interact(placement),
  send: (kind, ...words) => client.sendMessage(kind, words.join(" ")),
  messages: () => ({ messages: messages.splice(0) }),
};

async function answer(line) {
  const [command, ...words] = line.split(" ");
  try {
    return { ok: true, ...(await COMMANDS[command](...words)) };
  } catch (error) {
    if (!error.reason) throw error;
    return { ok: false, reason: error.reason };
  }
}

await client.connect();
for await (const line of createInterface(process.stdin)) {
  const withNumbers = (_, value) => (typeof value === "bigint" ? Number(value) : value);
  console.log(JSON.stringify(await answer(line), withNumbers));
}
await client.leave();
