import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "../../src/index.js";

const WORLD = join(import.meta.dirname, "../../../../services/zoned/worlds/smoke");

/** A `zoned dev` with the tests' game, which lasts as long as one test. */
export class Server {
  address = "127.0.0.1:0";
  #data = mkdtempSync(join(tmpdir(), "zoned-"));
  #clients = [];
  #child;

  static async start(t) {
    const server = new Server();
    t.after(async () => {
      await Promise.all(server.#clients.map((client) => client.leave()));
      await server.kill();
      rmSync(server.#data, { recursive: true });
    });
    await server.restart();
    return server;
  }

  async restart() {
    assert.ok(process.env.ZONED_TEST_BINARY, "run this through scripts/test-clients");
    const ports = ["--listen", this.address, "--admin-listen", "127.0.0.1:0"];
    this.#child = spawn(process.env.ZONED_TEST_BINARY, ["dev", ...ports, "--data", this.#data], {
      env: { ZONED_TEST_GAME: "1", ZONED_LOG: "warn", ZONED_WORLD: WORLD },
      stdio: ["ignore", "pipe", "inherit"],
    });
    for await (const line of createInterface(this.#child.stdout)) {
      const found = line.match(/players +http:\/\/(\S+)/);
      if (!found) continue;
      this.address = found[1];
      return;
    }
    assert.fail("the server did not start");
  }

  async kill() {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }

  client(name, options) {
    this.#clients.push(new Client(`http://${this.address}`, { name }, options));
    return this.#clients.at(-1);
  }

  join(name, options) {
    return this.client(name, options).connect();
  }
}
