extends RefCounted
## What the player says, kept through pauses and lost connections.

signal steer_sent(steer: ZonedSteer, sent_ms: float)
signal answered(request: ZonedRequest)

const ZonedConnection := preload("connection.gd")
const ZonedRequest := preload("request.gd")
const ZonedSteer := preload("../view/steer.gd")

## As many as a gateway accepts. Further requests wait their turn.
const MAX_UNANSWERED := 16
const MAX_HELD_MESSAGES := 64
## A mouse reports faster than a gateway allows, so steers within this are merged.
const STEER_EVERY_MS := 10.0
## After this many steers without a frame, the network may be holding them. They would then reach
## the gateway all at once, which takes a burst of 500 by default.
const MAX_UNHEARD_STEERS := 200
## The interval from then on. It adds at most 100 steers before a silent connection is given up.
const STALLED_STEER_EVERY_MS := 100.0
const OUTCOME_UNKNOWN := "outcome_unknown"

var _clock: Callable
## It is set while the player is in a zone.
var _connection: ZonedConnection
var _steer := ZonedSteer.new()
var _is_steer_sent := true
var _steered_at_ms := -INF
var _unheard_steers := 0
var _messages: Array[Dictionary] = []
var _waiting: Array[ZonedRequest] = []
var _unanswered: Dictionary[int, ZonedRequest] = {}
var _last_number := 0
## The action of the latest request, if its outcome is unknown.
var _in_doubt := {}


func _init(clock: Callable) -> void:
	_clock = clock


## Call it after each reset frame. On an old connection, the gateway repeats the requests itself.
func open(connection: ZonedConnection, is_new_connection: bool) -> void:
	_connection = connection
	_is_steer_sent = _steer.number == 0
	flush_steer()
	if is_new_connection:
		for number in _unanswered:
			connection.send(_unanswered[number].to_message(number))
	_send_waiting()
	for message in _messages:
		connection.send(message)
	_messages.clear()


func hold() -> void:
	_connection = null


func end(ending: ZonedError) -> void:
	hold()
	for request: ZonedRequest in _unanswered.values():
		request.result.error = ZonedError.new(OUTCOME_UNKNOWN, "no answer came: %s" % ending)
		answered.emit(request)
	for request in _waiting:
		request.result.error = ending
		answered.emit(request)
	_unanswered.clear()
	_waiting.clear()


func note_frame() -> void:
	_unheard_steers = 0


## Returns the steer's number.
func add_steer(steer: ZonedSteer) -> int:
	# A report or a target may be meant again, after the server has moved the player.
	if not (steer.is_lasting() and steer.kind == _steer.kind and steer.vector == _steer.vector):
		steer.number = _steer.number % 0xFFFFFFFF + 1
		_steer = steer
		_is_steer_sent = false
		send_due_steer()
	return _steer.number


func send_due_steer() -> void:
	var is_stalled := _unheard_steers >= MAX_UNHEARD_STEERS
	var every_ms := STALLED_STEER_EVERY_MS if is_stalled else STEER_EVERY_MS
	if not _is_steer_sent and _clock.call() >= _steered_at_ms + every_ms:
		flush_steer()


## Sends at once a steer that is waiting to be merged.
func flush_steer() -> void:
	if _connection and not _is_steer_sent:
		_connection.send(_steer.to_message())
		_is_steer_sent = true
		_steered_at_ms = _clock.call()
		_unheard_steers += 1
		steer_sent.emit(_steer, _steered_at_ms)


func add_message(message: Dictionary) -> ZonedError:
	if _connection:
		flush_steer()
		_connection.send(message)
	elif _messages.size() < MAX_HELD_MESSAGES:
		_messages.append(message)
	else:
		return ZonedError.new("rate_limited", "%d messages wait for a zone" % MAX_HELD_MESSAGES)
	return null


func add_request(request: ZonedRequest) -> void:
	_waiting.append(request)
	_send_waiting()


func take_reply(reply: Dictionary) -> void:
	var request: ZonedRequest = _unanswered.get(reply.number)
	if request == null:
		return
	_unanswered.erase(reply.number)
	if reply.refused == OUTCOME_UNKNOWN and reply.number == _last_number:
		_in_doubt = request.action
	request.take_reply(reply)
	answered.emit(request)
	_send_waiting()


## A repeat of the request in doubt keeps its number, and so settles it.
func _send_waiting() -> void:
	while _connection and _unanswered.size() < MAX_UNANSWERED and not _waiting.is_empty():
		var request: ZonedRequest = _waiting.pop_front()
		# It must not overtake a report that brings the player into reach.
		flush_steer()
		if request.action != _in_doubt:
			_last_number += 1
		_in_doubt = {}
		_unanswered[_last_number] = request
		_connection.send(request.to_message(_last_number))
