import assert from "node:assert/strict";
import { test } from "node:test";
import { Server } from "./server.js";

const TIMEOUT = { timeout: 120_000 };

/** The text of the element with this id, which must not contain another of its tag. */
function textOf(markup, id) {
  const [, , inner] = markup.match(new RegExp(`<(\\w+) id="${id}"[^>]*>(.*?)</\\1>`, "s"));
  return inner.replaceAll(/(<[^>]*>)+/g, " ").trim();
}

test("the console shows an absent player, and traces their item", TIMEOUT, async (t) => {
  const server = await Server.start(t);
  const ann = await server.join("ann");
  await ann.interact("cache");
  await ann.leave();
  const id = await server.give("ann", "sword", { name: "<b>Edge" });

  const shown = await server.console({ player: "ann", item: id });
  assert.match(textOf(shown, "player-facts"), /Zone town .*10 gold/);
  assert.equal(textOf(shown, "items"), `${id} sword {"name":"&lt;b&gt;Edge"}`);
  assert.match(textOf(shown, "history"), new RegExp(`gained sword +${id} .* cache .*10 gold`));
  assert.match(textOf(shown, "trace-entries"), / ann gained sword$/);

  assert.match(textOf(await server.console({ player: "nobody" }), "player-note"), /nobody/);
});
