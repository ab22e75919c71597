import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { Client } from "../../src/index.js";

const run = promisify(execFile);
const WORLDS = join(import.meta.dirname, "../../../../services/zoned/worlds");

/** A `zoned dev` with the tests' game, which lasts as long as one test. */
export class Server {
  address = "127.0.0.1:0";
  #adminUrl;
  #data = mkdtempSync(join(tmpdir(), "zoned-"));
  #clients = [];
  #child;
  #variables;

  static async start(t, { game = "1", world = "smoke" } = {}) {
    const server = new Server();
    server.#variables = { ZONED_TEST_GAME: game, ZONED_WORLD: join(WORLDS, world) };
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
      env: { ...this.#variables, ZONED_LOG: "warn" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    for await (const line of createInterface(this.#child.stdout)) {
      this.address = line.match(/players +http:\/\/(\S+)/)?.[1] ?? this.address;
      this.#adminUrl = line.match(/admin +(http:\/\/\S+)/)?.[1];
      if (this.#adminUrl) return;
    }
    assert.fail("the server did not start");
  }

  async kill() {
    if (this.#child?.kill("SIGKILL")) await once(this.#child, "exit");
  }

  /** Makes a unique item, and returns its id. */
  async give(player, kind, data) {
    const command = [
      "admin",
      "--url",
      this.#adminUrl,
      "--json",
      "give",
      player,
      kind,
      JSON.stringify(data),
    ];
    const { stdout } = await run(process.env.ZONED_TEST_BINARY, command, { env: {} });
    return JSON.parse(stdout).id;
  }

  /** The console's markup at a view such as `{ player }`, once Chromium has run its scripts. */
  async console(view) {
    assert.ok(process.env.ZONED_TEST_CHROMIUM, "run this through scripts/test-clients");
    const flags = ["--headless", "--no-sandbox", "--virtual-time-budget=3000", "--dump-dom"];
    const profile = `--user-data-dir=${join(this.#data, "chromium")}`;
    const url = `${this.#adminUrl}/#${new URLSearchParams(view)}`;
    const { stdout } = await run(process.env.ZONED_TEST_CHROMIUM, [...flags, profile, url], {
      timeout: 50_000,
    });
    return stdout;
  }

  client(name, options) {
    this.#clients.push(new Client(`http://${this.address}`, { name }, options));
    return this.#clients.at(-1);
  }

  join(name, options) {
    return this.client(name, options).connect();
  }
}
