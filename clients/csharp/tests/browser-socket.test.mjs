// Runs ZonedSocket.jslib as Emscripten links it, against a fake WebSocket.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createContext, runInContext } from "node:vm";

const SOCKETS = "clients/csharp/package/Runtime/Core/Sockets";
const [OPENING, OPEN, CLOSED] = [0, 1, 2];

/** @returns {Record<string, any>} The plug-in's members. */
function readLibrary() {
  const library = {};
  const context = createContext({ mergeInto: Object.assign, LibraryManager: { library } });
  runInContext(readFileSync(`${SOCKETS}/ZonedSocket.jslib`, "utf8"), context);
  return library;
}

/** Emscripten keeps only the source text of what C# imports, and of what that depends on. */
function link() {
  const library = readLibrary();
  const sockets = [];
  class WebSocket {
    sent = [];
    constructor(url) {
      if (url.includes("forbidden")) throw new Error("SecurityError");
      this.url = url;
      sockets.push(this);
    }
    send(text) {
      this.sent.push(text);
    }
    close() {
      this.isClosing = true;
    }
  }
  const errors = [];
  const console = { error: (error) => errors.push(error.message) };
  const HEAPU8 = new Uint8Array(new SharedArrayBuffer(256));
  const page = createContext({ HEAPU8, WebSocket, TextDecoder, TextEncoder, console });

  const source = readFileSync(`${SOCKETS}/BrowserSocket.cs`, "utf8");
  for (const [, name, parameters] of source.matchAll(/extern \w+ (\w+)\((.*)\)/g)) {
    assert.equal(library[name].length, parameters.split(",").length, name);
    for (const key of [name, ...library[`${name}__deps`]]) {
      const member = library[key];
      const text = typeof member === "function" ? member : JSON.stringify(member);
      runInContext(`var ${key.replace("$", "")} = ${text};`, page);
    }
  }

  /** Puts a text on the heap, and returns its pointer and length. */
  const put = (text) => {
    const bytes = new TextEncoder().encode(text);
    page.HEAPU8.set(bytes, 8);
    return [8, bytes.length];
  };
  return { page, put, sockets, errors };
}

test("messages cross the heap whole and in order, even after a close", () => {
  const { page, put, sockets } = link();
  const handle = page.ZonedSocketOpen(...put("ws://gateway/"));
  const [socket] = sockets;
  assert.deepEqual([socket.url, socket.binaryType], ["ws://gateway/", "arraybuffer"]);
  assert.equal(page.ZonedSocketState(handle), OPENING);
  socket.onopen();
  assert.equal(page.ZonedSocketState(handle), OPEN);
  page.ZonedSocketSend(handle, ...put("zoë"));
  assert.deepEqual(socket.sent, ["zoë"]);

  for (const data of ["é", Uint8Array.of(0, 255).buffer, ""]) socket.onmessage({ data });
  socket.onclose();
  assert.equal(page.ZonedSocketState(handle), CLOSED);
  // When memory grows, the heap is another array.
  page.HEAPU8 = new Uint8Array(512);
  const taken = [];
  while (page.ZonedSocketNextLength(handle) >= 0) {
    const length = page.ZonedSocketNextLength(handle);
    taken.push([page.ZonedSocketTake(handle, 300), ...page.HEAPU8.subarray(300, 300 + length)]);
  }
  assert.deepEqual(taken, [[1, 0xc3, 0xa9], [0, 0, 255], [1]]);
});

test("a socket that the browser forbids is closed, and the console says why", () => {
  const { page, put, errors } = link();
  const handle = page.ZonedSocketOpen(...put("ws://forbidden/"));
  page.ZonedSocketSend(handle, ...put("hello"));
  page.ZonedSocketClose(handle);
  assert.deepEqual([page.ZonedSocketState(handle), errors], [CLOSED, ["SecurityError"]]);
});

test("freeing a socket closes it, and leaves the others alone", () => {
  const { page, put, sockets } = link();
  const [first, second] = ["ws://a/", "ws://b/"].map((url) => page.ZonedSocketOpen(...put(url)));
  page.ZonedSocketFree(first);
  page.ZonedSocketFree(first);
  assert.deepEqual([sockets[0].isClosing, sockets[1].isClosing], [true, undefined]);
  assert.deepEqual([first, second].map(page.ZonedSocketState), [CLOSED, OPENING]);
  assert.equal(page.ZonedSocketNextLength(first), -1);
});
