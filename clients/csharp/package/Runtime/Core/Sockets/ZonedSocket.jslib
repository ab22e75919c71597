// The browser's side of BrowserSocket.cs. Emscripten copies each member into the build as source
// text, so a function can reach only its dependencies and Emscripten's own globals.

mergeInto(LibraryManager.library, {
  // By handle. A state is one of SocketState: 0 while opening, 1 while open, and then 2.
  $zonedSockets: { last: 0, open: {} },

  // A decoder refuses a view of shared memory, so this copies. Pointers above 2 GB come signed.
  $zonedText: function (pointer, length) {
    return new TextDecoder().decode(HEAPU8.slice(pointer >>> 0, (pointer >>> 0) + length));
  },

  ZonedSocketOpen__deps: ["$zonedSockets", "$zonedText"],
  ZonedSocketOpen: function (url, length) {
    const entry = { state: 0, messages: [], socket: null };
    zonedSockets.open[++zonedSockets.last] = entry;
    try {
      entry.socket = new WebSocket(zonedText(url, length));
    } catch (error) {
      // A page that came over HTTPS may not open ws://, for one.
      console.error(error);
      entry.state = 2;
      return zonedSockets.last;
    }
    entry.socket.binaryType = "arraybuffer";
    entry.socket.onopen = function () {
      entry.state = 1;
    };
    entry.socket.onmessage = function (event) {
      const isText = typeof event.data === "string";
      const bytes = isText ? new TextEncoder().encode(event.data) : new Uint8Array(event.data);
      entry.messages.push({ isText: isText, bytes: bytes });
    };
    entry.socket.onclose = entry.socket.onerror = function () {
      entry.state = 2;
    };
    return zonedSockets.last;
  },

  ZonedSocketState__deps: ["$zonedSockets"],
  ZonedSocketState: function (handle) {
    const entry = zonedSockets.open[handle];
    return entry ? entry.state : 2;
  },

  // The length of the next message, or -1 if none has come.
  ZonedSocketNextLength__deps: ["$zonedSockets"],
  ZonedSocketNextLength: function (handle) {
    const entry = zonedSockets.open[handle];
    return entry && entry.messages.length > 0 ? entry.messages[0].bytes.length : -1;
  },

  // Moves the next message into the buffer, and returns 1 if it is text.
  ZonedSocketTake__deps: ["$zonedSockets"],
  ZonedSocketTake: function (handle, buffer) {
    const message = zonedSockets.open[handle].messages.shift();
    HEAPU8.set(message.bytes, buffer >>> 0);
    return message.isText ? 1 : 0;
  },

  ZonedSocketSend__deps: ["$zonedSockets", "$zonedText"],
  ZonedSocketSend: function (handle, text, length) {
    const entry = zonedSockets.open[handle];
    if (entry && entry.state === 1) entry.socket.send(zonedText(text, length));
  },

  ZonedSocketClose__deps: ["$zonedSockets"],
  ZonedSocketClose: function (handle) {
    const entry = zonedSockets.open[handle];
    if (entry && entry.state !== 2) entry.socket.close();
  },

  ZonedSocketFree__deps: ["$zonedSockets"],
  ZonedSocketFree: function (handle) {
    const entry = zonedSockets.open[handle];
    if (entry && entry.state !== 2) entry.socket.close();
    delete zonedSockets.open[handle];
  },
});
