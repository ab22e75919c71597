extends RefCounted
## One socket, with the acknowledgements and pings that keep it alive.

signal opened
signal timed(round_trip_ms: float)

const ZonedJsonReader := preload("../wire/json_reader.gd")
const ZonedMessages := preload("messages.gd")

const ACK_EVERY_MS := 200.0
const PING_EVERY_MS := 2000.0
const SILENCE_MS := 10_000.0
const CLOSE_TIMEOUT_MS := 2000.0
const NO_TICK := -1

## Why it is over, once it is.
var error: ZonedError
## The latest tick that has been applied and not yet acknowledged.
var unacknowledged := NO_TICK
## Whether a poll has found the socket open, and so the hello has gone out.
var has_opened := false

var _socket: ZonedSocket
var _now_ms: float
var _heard_at_ms: float
var _acknowledged_at_ms := -INF
var _ping_number := 0
var _pinged_at_ms := -INF
var _is_ping_timed := false
var _closed_at_ms := INF


func _init(socket: ZonedSocket, now_ms: float) -> void:
	_socket = socket
	_now_ms = now_ms
	_heard_at_ms = now_ms


## [param stalled_ms] is time in which the game ran no frames, and so could hear nothing.
func poll(now_ms: float, stalled_ms: float) -> void:
	_now_ms = now_ms
	_heard_at_ms += stalled_ms
	_is_ping_timed = _is_ping_timed and stalled_ms == 0.0
	_socket.poll()
	if _socket.state == ZonedSocket.State.OPEN and not has_opened and error == null:
		has_opened = true
		opened.emit()


## Returns the next message for the session under its kind, or nothing.
func receive() -> Dictionary:
	while error == null:
		var packet: Variant = _socket.receive()
		if packet == null:
			break
		_heard_at_ms = _now_ms
		if packet is PackedByteArray:
			return {"frame": packet}
		var reader := ZonedJsonReader.new()
		var message := ZonedMessages.parse(packet, reader)
		if not reader.fault.is_empty():
			reject("a message is damaged: %s" % reader.fault)
		elif "closed" in message:
			var text: String = message.closed.message
			close(ZonedError.new(message.closed.reason, text if text else "the gateway closed"))
		elif "pong" in message:
			if _is_ping_timed and message.pong.number == _ping_number:
				timed.emit(_now_ms - _pinged_at_ms)
		elif not message.is_empty():
			return message
	return {}


## Call it once all has been received, so that a last message counts before the loss does.
func keep_alive() -> void:
	if _socket.error:
		close(_socket.error)
	elif _socket.state == ZonedSocket.State.CLOSED:
		var what := "was lost" if has_opened else "could not be made"
		close(ZonedError.new("disconnected", "the connection to the gateway " + what))
	elif _now_ms >= _heard_at_ms + SILENCE_MS:
		close(ZonedError.new("disconnected", "the gateway has been silent for 10 seconds"))
	if error or not has_opened:
		return
	if unacknowledged != NO_TICK and _now_ms >= _acknowledged_at_ms + ACK_EVERY_MS:
		send({"ack": {"tick": unacknowledged}})
		unacknowledged = NO_TICK
		_acknowledged_at_ms = _now_ms
	if _now_ms >= _pinged_at_ms + PING_EVERY_MS:
		_ping_number += 1
		_pinged_at_ms = _now_ms
		_is_ping_timed = true
		send({"ping": {"number": _ping_number}})


func send(message: Dictionary) -> void:
	if error == null and _socket.state == ZonedSocket.State.OPEN:
		_socket.send(JSON.stringify(message, "", false, true))


func reject(fault: String) -> void:
	close(ZonedError.new("protocol_error", "the server broke the protocol: %s" % fault))


func close(why: ZonedError) -> void:
	if error == null:
		error = why
		_closed_at_ms = _now_ms
		_socket.close()


## Whether the gateway has confirmed the close, or has had its time to.
func is_finished() -> bool:
	return _socket.state == ZonedSocket.State.CLOSED or _now_ms >= _closed_at_ms + CLOSE_TIMEOUT_MS
