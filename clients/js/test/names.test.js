import assert from "node:assert/strict";
import { test } from "node:test";
import { displayNameOf } from "../src/index.js";

test("a player is called by their display name, unless it is empty or missing", () => {
  const called = (fields) => displayNameOf({ fields: { name: "u-17", ...fields } });
  assert.equal(called({ "zoned.display_name": "Ann" }), "Ann");
  assert.equal(called({ "zoned.display_name": "" }), "u-17");
  assert.equal(called({}), "u-17");
});
