@abstract class_name ZonedSocket
extends RefCounted
## One WebSocket connection. Extend it, and set [member ZonedClient.socket_factory], to test a game
## without a server or to use another transport. No method may block.

enum State { OPENING, OPEN, CLOSED }

## Messages that came before it became [constant CLOSED] can still be received.
var state := State.OPENING
## Why it closed, if that is known.
var error: ZonedError

## Moves data to and from the network, and updates [member state].
@abstract func poll() -> void

## Returns the next message: a [String], a [PackedByteArray], or null if there is none.
@abstract func receive() -> Variant

## Sends a text message. It is called only while the socket is open.
@abstract func send(text: String) -> void

## Begins to close. The socket is polled for up to two seconds more.
@abstract func close() -> void
