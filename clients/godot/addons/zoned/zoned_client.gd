class_name ZonedClient
extends Node
## A player's session with a zoned gateway, and what the player sees.
##
## Set [member url], and [member token] or [member player_name], and call [method join]. The node
## keeps running while the tree is paused, and leaves when it exits the tree, so make it an autoload
## if the session should outlast a scene. Any method may be called from inside its signals.

## The [member status] has changed.
signal status_changed(status: ZonedClient.Status)
## The session is over, and will not resume. The view stays as it was until the next [method join].
signal ended(error: ZonedError)
## The view has started afresh, in another zone or the same. Entities and objects come after it.
signal zone_entered(zone: ZonedZone)
## A frame has been applied, and its other signals have been emitted.
signal frame_applied
## An entity has come into view.
signal entity_entered(entity: ZonedEntity)
## An entity has left the view.
signal entity_left(entity: ZonedEntity)
## An object is in view and present.
signal object_bound(object: ZonedObject)
## A bound object has changed.
signal object_changed(object: ZonedObject)
## An object has left the view, or is no longer present.
signal object_unbound(object: ZonedObject)
## The [member inventory] has changed.
signal inventory_changed
## Unique items have come, changed or gone, or [member has_all_items] has changed.
signal items_changed(changed: Array[ZonedItem], removed: Array[ZonedItem])
## A transition or game code has raised an event. All but its id may be empty.
signal event_received(id: String, placement: String, player: String, reason: String)
## Game code has sent a message.
signal message_received(kind: String, payload: PackedByteArray)
## The server did not take a report as it was: move your controller to [param position]. The game
## may give a [param tag] to say why.
signal corrected(position: Vector3, tag: String)
## A [method poll] is over, and every position is up to date.
signal polled

const ZonedChanges := preload("view/changes.gd")
const ZonedDocuments := preload("session/documents.gd")
const ZonedMessages := preload("session/messages.gd")
const ZonedRequest := preload("session/request.gd")
const ZonedSession := preload("session/session.gd")
const ZonedSteer := preload("view/steer.gd")
const ZonedWebSocket := preload("session/web_socket.gd")

## IDLE before the first [method join], then CONNECTING and PLAYING. It is PAUSED while the gateway
## finds the player a zone, RESUMING while the gateway is out of reach, and at last ENDED.
const Status := ZonedSession.ZonedStatus  # gdlint:ignore = constant-name

## The gateway's port for players. Several, with commas between, are tried in turn.
@export var url := "ws://127.0.0.1:7700"
## Who to play as, where names are trusted, as they are by [code]zoned dev[/code].
@export var player_name := ""
## How long to try to resume a lost connection.
@export_range(0.0, 300.0, 1.0, "or_greater", "suffix:s") var resume_seconds := 30.0
## A file in which to keep schemas and maps between runs, so that they are not sent again.
@export_placeholder("user://zoned.json") var documents_file := ""

## A JWT from your backend, which is used in place of [member player_name]. A session outlives its
## token but cannot resume on an expired one, so set this again whenever you have a new one.
var token := "":
	set(value):
		token = value
		_session.token = value
## Which certificates to trust for [code]wss://[/code], if not the system's. A browser ignores it.
var tls_options: TLSOptions
## Returns the local time in milliseconds. A test may replace it before [method join].
var clock: Callable = _read_clock
## Takes a URL and returns a [ZonedSocket]. A test may replace it before [method join].
var socket_factory: Callable = _open_socket

## Where the session is in its life.
var status: ZonedClient.Status:
	get:
		return _session.status
## Why the session has ended, or null.
var ending: ZonedError:
	get:
		return _session.ending
## The zone that the player is in, or null before the first.
var zone: ZonedZone:
	get:
		return _session.view.zone
## The player's own entity, or null before the first zone. Each zone makes a new one.
var avatar: ZonedEntity:
	get:
		return _session.view.replica.avatar
## All that is in view, by number.
var entities: Dictionary[int, ZonedEntity]:
	get:
		return _session.view.replica.entities
## The bound objects, by placement id.
var objects: Dictionary[String, ZonedObject]:
	get:
		return _session.view.objects.bound
## How many the player has of each counted item.
var inventory: Dictionary[String, int]:
	get:
		return _session.view.replica.inventory
## The player's unique items, by id. They are kept through pauses and from zone to zone.
var items: Dictionary[String, ZonedItem]:
	get:
		return _session.view.items.by_id
## Each zone sends all the items, a few in each tick. This is false until it has finished.
var has_all_items: bool:
	get:
		return _session.view.items.is_complete
## The least of the last few round trips, or 0 before the first.
var round_trip_ms: float:
	get:
		return _session.view.clock.round_trip_ms

var _session := ZonedSession.new(clock, socket_factory)
var _documents: ZonedDocuments
## What the game has yet to be told, in order.
var _notices: Array[Callable] = []
var _is_telling := false
var _has_exited := false


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	# Other nodes should see this frame's positions.
	process_priority = -1000


func _process(_delta: float) -> void:
	poll()


func _enter_tree() -> void:
	_has_exited = false


# Godot leaks the locals of a coroutine whose node is freed, so none is left waiting.
func _exit_tree() -> void:
	_has_exited = true
	_end_session()
	_notices.append(polled.emit)
	_tell_game()


## Logs in. Await it for null once the player is in a zone, or for why that failed.
func join() -> ZonedError:
	if status != Status.IDLE and status != Status.ENDED:
		return ZonedError.new("already_joined", "the client has a session: leave it first")
	if _has_exited:
		return ZonedError.new("left", "the client has exited the tree")
	var gone := ZonedChanges.new()
	gone.unbound.assign(objects.values())
	gone.left.assign(entities.values())
	_notices.append(_announce.bind(gone))

	var session := _new_session()
	_session = session
	session.start(url)
	_tell_game()
	while session.status == Status.CONNECTING:
		await status_changed
	return null if session.view.zone else session.ending


## Ends the session. Await it before quitting, to be sure that what was sent has arrived.
func leave() -> void:
	var session := _session
	_end_session()
	while session == _session and session.is_closing() and not _has_exited:
		await polled


## Reads the network, moves the entities and emits the signals. The node calls it in every frame.
func poll() -> void:
	if _is_telling:
		return
	var session := _session
	session.begin_poll()
	while session.take_message():
		_tell_game()
	session.finish_poll()
	_notices.append(polled.emit)
	_tell_game()


## Walks along X and Z: at full speed for a length of 1 or more, slower for less, and not at all
## for zero. Like the other steers, it lasts until the next and may be called as often as you like.
## It returns the number that the avatar's field [code]steered[/code] will echo.
func walk(direction: Vector2) -> int:
	var kind := ZonedSteer.Kind.STOP if direction == Vector2.ZERO else ZonedSteer.Kind.DIRECTION
	return _steer(kind, Vector3(direction.x, 0.0, direction.y))


## Walks straight to an X and Z in the present zone, and stops there.
func walk_to(target: Vector2) -> int:
	return _steer(ZonedSteer.Kind.TARGET, Vector3(target.x, 0.0, target.y))


## Stops walking.
func stop() -> int:
	return walk(Vector2.ZERO)


## Says where your own controller has put the player, in a world that takes position reports.
## Without a [param yaw], the player faces the way that they moved. See [signal corrected].
func report_position(position: Vector3, yaw: float = NAN) -> int:
	return _steer(ZonedSteer.Kind.REPORT, position, yaw)


## Applies [param verb], or else the definition's own, to an object. Await it for the result, by
## when the change is stored and [member objects] shows it. After [code]outcome_unknown[/code],
## making the same call next asks what became of it, and does not do it a second time.
func interact(placement: String, verb := "", payload := PackedByteArray()) -> ZonedResult:
	var keys := {"placement": placement, "verb": verb, "payload": ZonedMessages.to_base64(payload)}
	return await _request({"interact": keys}, ZonedMessages.check([placement, verb], payload))


## Asks to reset the zone of that name, or else the player's own. The game may refuse. Await it for
## the result.
func reset_zone(zone_name: String = "") -> ZonedResult:
	var action := {"resetZone": {"zone": zone_name}} if zone_name else {"reset": {}}
	return await _request(action, ZonedMessages.check([zone_name], PackedByteArray()))


## Sends a message to game code, and returns null or why it cannot. Up to 64 wait for a zone.
func send_message(kind: String, payload := PackedByteArray()) -> ZonedError:
	var error := _check_session(ZonedMessages.check([kind], payload))
	if error:
		return error
	var keys := {"kind": kind, "payload": ZonedMessages.to_base64(payload)}
	return _session.outbox.add_message({"game": keys})


## The server's clock in Unix milliseconds, or 0 before the first zone.
func get_server_time_ms() -> float:
	return _session.view.clock.server_ms(clock.call()) if zone else 0.0


## Where the server has an entity, without prediction or smoothing.
func get_server_position(entity: ZonedEntity) -> Vector3:
	if zone == null or not entity.layout.has_motion:
		return entity.position
	return _session.view.replica.extrapolate(entity, _session.view.view_tick())


## The bound object that an entity is, or null.
func find_object(entity: ZonedEntity) -> ZonedObject:
	return _session.view.objects.find(entity)


## The nearest object that the player could use from here, or null.
func find_nearest_usable() -> ZonedObject:
	var nearest: ZonedObject = null
	var least := INF
	for object: ZonedObject in objects.values():
		var distance := object.distance_to(avatar.position) if object.is_interactable else INF
		if distance <= object.reach and distance < least:
			nearest = object
			least = distance
	return nearest


## How many of the bound [member objects] have a definition in the zone's content.
func count_resolved() -> int:
	return objects.values().filter(func(it: ZonedObject) -> bool: return it.is_resolved).size()


func _new_session() -> ZonedSession:
	if _documents == null:
		_documents = ZonedDocuments.new(documents_file)
	var session := ZonedSession.new(clock, socket_factory)
	session.token = token
	session.player_name = player_name
	session.resume_ms = resume_seconds * 1000.0
	session.documents = _documents
	session.status_changed.connect(_note_status)
	session.view_changed.connect(_note.bind(_announce))
	session.event_received.connect(_note.bind(_announce_event))
	session.outbox.answered.connect(_note.bind(_announce_answer))
	session.items_changed.connect(_note_pair.bind(items_changed))
	session.message_received.connect(_note_pair.bind(message_received))
	return session


func _end_session() -> void:
	if status != Status.IDLE:
		_session.end(ZonedError.new("left", "the player has left"))
		_tell_game()


func _check_session(error: ZonedError) -> ZonedError:
	if status == Status.IDLE:
		return ZonedError.new("not_joined", "call join() first")
	return ending if ending else error


func _steer(kind: ZonedSteer.Kind, vector: Vector3, yaw: float = NAN) -> int:
	if not vector.is_finite():
		push_error("A steer must be finite, but it is %s." % vector)
		return 0
	var steer := ZonedSteer.new(kind, vector, yaw)
	if zone and not steer.is_lasting():
		steer.zone = zone.name
	return _session.outbox.add_steer(steer)


func _request(action: Dictionary, error: ZonedError) -> ZonedResult:
	var request := ZonedRequest.new(action.merged({"zone": zone.name if zone else ""}))
	request.result.error = _check_session(error)
	if request.result.error == null:
		_session.outbox.add_request(request)
		await request.finished
	return request.result


func _note(news: Variant, announce: Callable) -> void:
	_notices.append(announce.bind(news))


func _note_pair(first: Variant, second: Variant, public_signal: Signal) -> void:
	_notices.append(public_signal.emit.bind(first, second))


func _note_status(next: ZonedClient.Status) -> void:
	_notices.append(status_changed.emit.bind(next))
	if next == Status.ENDED:
		_notices.append(ended.emit.bind(ending))


## What game code causes from inside a signal is told after what was due already.
func _tell_game() -> void:
	if _is_telling:
		return
	_is_telling = true
	while not _notices.is_empty():
		var notice: Callable = _notices.pop_front()
		notice.call()
	_is_telling = false


func _announce(changes: ZonedChanges) -> void:
	for object in changes.unbound:
		object.unbound.emit()
		object_unbound.emit(object)
	for entity in changes.left:
		entity.left.emit()
		entity_left.emit(entity)
	if changes.zone:
		zone_entered.emit(changes.zone)
	for entity in changes.entered:
		entity_entered.emit(entity)
	for entity in changes.updated:
		entity.changed.emit(changes.updated[entity])
	for object in changes.bound:
		object_bound.emit(object)
	for object in changes.changed:
		object.changed.emit()
		object_changed.emit(object)
	if changes.has_new_inventory:
		inventory_changed.emit()
	if changes.is_corrected:
		corrected.emit(changes.corrected_position, changes.correction_tag)
	if changes.is_frame:
		frame_applied.emit()


func _announce_event(event: Dictionary) -> void:
	event_received.emit(event.id, event.placement, event.player, event.reason)


func _announce_answer(request: ZonedRequest) -> void:
	request.finished.emit()


func _read_clock() -> float:
	return Time.get_ticks_usec() / 1000.0


func _open_socket(address: String) -> ZonedSocket:
	return ZonedWebSocket.new(address, tls_options)
