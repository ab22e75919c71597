extends RefCounted
## One login, through any number of connections. It feeds the view.
##
## Its signals come in the middle of its work, so the client only notes them, and tells the game
## between two messages.

signal status_changed(status: ZonedStatus)
signal view_changed(changes: ZonedChanges)
signal items_changed(changed: Array[ZonedItem], removed: Array[ZonedItem])
signal event_received(event: Dictionary)
signal message_received(kind: String, payload: PackedByteArray)

enum ZonedStatus { IDLE, CONNECTING, PLAYING, PAUSED, RESUMING, ENDED }

const ZonedAddress := preload("address.gd")
const ZonedChanges := preload("../view/changes.gd")
const ZonedConnection := preload("connection.gd")
const ZonedDocuments := preload("documents.gd")
const ZonedFrame := preload("../wire/frame.gd")
const ZonedMessages := preload("messages.gd")
const ZonedOutbox := preload("outbox.gd")
const ZonedView := preload("../view/view.gd")

const RESUMABLE: PackedStringArray = ["disconnected", "unavailable", "too_slow"]
const FIRST_RETRY_MS := 200.0
const LAST_RETRY_MS := 2000.0
## A longer gap between polls means that the game stood still, as it does in a hidden browser tab.
const STALL_MS := 1000.0
## After standing still for this long, the gateway may have tired of waiting for a hello.
const LATE_HELLO_MS := 4000.0

var view := ZonedView.new()
var outbox: ZonedOutbox
var status := ZonedStatus.IDLE
var ending: ZonedError
## What the next hello shows.
var token := ""
var player_name := ""
var resume_ms := 0.0
var documents: ZonedDocuments

var _clock: Callable
var _open_socket: Callable
## The first is the one in use.
var _addresses: Array[String] = []
var _untried := 0
## It ends the session in the next poll, so that a game that joins again at once does not hang.
var _misuse: ZonedError
var _login := ""
var _connection: ZonedConnection
var _now_ms := 0.0
var _lost_at_ms := 0.0
var _retry_ms := 0.0
var _retry_at_ms := INF
## The game's own random numbers may be seeded, and are left alone.
var _random := RandomNumberGenerator.new()


func _init(clock: Callable, open_socket: Callable) -> void:
	_clock = clock
	_open_socket = open_socket
	outbox = ZonedOutbox.new(clock)
	outbox.steer_sent.connect(view.note_steer)


func start(urls: String) -> void:
	_addresses = ZonedAddress.parse_list(urls)
	_untried = _addresses.size() - 1
	_now_ms = _clock.call()
	if _addresses.is_empty():
		var message := 'expected a URL such as ws://127.0.0.1:7700, found "%s"' % urls
		_misuse = ZonedError.new("invalid_url", message)
	elif token.is_empty() and player_name.is_empty():
		_misuse = ZonedError.new("unauthenticated", "set the client's token or player_name first")
	elif token.is_empty():
		_misuse = ZonedMessages.check([player_name], [])
	_set_status(ZonedStatus.CONNECTING)
	if _misuse == null:
		_connect()


## A poll is this, then [method take_message] until there is none, then [method finish_poll].
func begin_poll() -> void:
	var now_ms: float = _clock.call()
	var stalled_ms := maxf(now_ms - _now_ms - STALL_MS, 0.0)
	_now_ms = now_ms
	_lost_at_ms += stalled_ms
	view.advance(now_ms)
	if stalled_ms > LATE_HELLO_MS and not ending and _connection and not _connection.has_opened:
		_connection.close(ZonedError.new("disconnected", "the game stood still before its hello"))
		_connect()
	elif _connection:
		_connection.poll(now_ms, stalled_ms)


func take_message() -> bool:
	var message := _connection.receive() if _connection else {}
	for kind: String in message:
		_take(kind, message[kind])
	return not message.is_empty()


func finish_poll() -> void:
	if _misuse:
		end(_misuse)
	if ending:
		if _connection and _connection.is_finished():
			_connection = null
		return
	if _connection:
		outbox.send_due_steer()
		_connection.keep_alive()
		if _connection.error:
			_resume(_connection.error)
	elif _now_ms >= _retry_at_ms:
		_connect()
	var respawns := view.respawn()
	if respawns:
		view_changed.emit(respawns)


func end(why: ZonedError) -> void:
	if ending:
		return
	outbox.flush_steer()
	if _connection:
		_connection.close(why)
	ending = why
	_stop(ZonedStatus.ENDED)
	outbox.end(why)


func is_closing() -> bool:
	return ending != null and _connection != null and not _connection.is_finished()


func _connect() -> void:
	_connection = ZonedConnection.new(_open_socket.call(_addresses[0]), _now_ms)
	_connection.opened.connect(_say_hello)
	_connection.timed.connect(view.note_round_trip)


func _say_hello() -> void:
	_connection.send(ZonedMessages.hello(token, player_name, _login, documents.known()))


func _resume(error: ZonedError) -> void:
	var is_first := status == ZonedStatus.CONNECTING
	if status != ZonedStatus.RESUMING:
		_lost_at_ms = _now_ms
		_retry_ms = FIRST_RETRY_MS
	var may_retry := _untried > 0 if is_first else _now_ms - _lost_at_ms < resume_ms
	if not may_retry or error.reason not in RESUMABLE:
		end(error)
		return
	_addresses.append(_addresses.pop_front())
	if is_first:
		_untried -= 1
		_connect()
		return
	_stop(ZonedStatus.RESUMING)
	_connection = null
	# The pause is random, so that a gateway's players do not all come back at once.
	_retry_at_ms = _now_ms + _retry_ms * _random.randf_range(0.5, 1.0)
	_retry_ms = minf(2.0 * _retry_ms, LAST_RETRY_MS)


func _stop(next: ZonedStatus) -> void:
	view.pause()
	outbox.hold()
	if _connection:
		_connection.unacknowledged = ZonedConnection.NO_TICK
	_set_status(next)


func _set_status(next: ZonedStatus) -> void:
	if next != status:
		status = next
		status_changed.emit(next)


func _take(kind: String, body: Variant) -> void:
	match kind:
		"frame":
			_apply(_read_frame(body))
		"patch":
			_apply_patch(_read_frame(body))
		"welcome":
			_login = body.login
		"document":
			documents.add(body.hash, body.json)
		"reply":
			outbox.take_reply(body)
		"event":
			event_received.emit(body)
		"game":
			message_received.emit(body.kind, body.payload)
		"items":
			var changed: Array[ZonedItem] = []
			var removed: Array[ZonedItem] = []
			view.items.apply(body, changed, removed)
			items_changed.emit(changed, removed)
		"paused":
			if status == ZonedStatus.PLAYING:
				_stop(ZonedStatus.PAUSED)


func _read_frame(bytes: PackedByteArray) -> ZonedFrame:
	return ZonedFrame.new(bytes, view.replica.frame, view.replica.entities, documents.by_hash)


func _apply(frame: ZonedFrame) -> void:
	if not frame.fault.is_empty():
		if frame.is_reset:
			documents.forget()
		_connection.reject("a frame is damaged: %s" % frame.fault)
		return
	view_changed.emit(view.apply(frame))
	outbox.note_frame()
	if frame.is_reset:
		documents.keep([frame.header.schema_hash, frame.header.content_hash])
		outbox.open(_connection, status == ZonedStatus.RESUMING)
		_set_status(ZonedStatus.PLAYING)
	if status == ZonedStatus.PLAYING:
		_connection.unacknowledged = frame.tick


func _apply_patch(patch: ZonedFrame) -> void:
	if patch.is_reset:
		_connection.reject("a patch is a reset")
	elif not patch.fault.is_empty():
		_connection.reject("a patch is damaged: %s" % patch.fault)
	else:
		view_changed.emit(view.apply_patch(patch))
