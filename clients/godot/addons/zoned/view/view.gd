extends RefCounted
## The replica, and all that a client works out from it. It keeps each entity's position current.

const ZonedChanges := preload("changes.gd")
const ZonedClock := preload("clock.gd")
const ZonedFrame := preload("../wire/frame.gd")
const ZonedItems := preload("items.gd")
const ZonedObjects := preload("objects.gd")
const ZonedPrediction := preload("prediction.gd")
const ZonedReplica := preload("replica.gd")
const ZonedSteer := preload("steer.gd")

const FADE_MS := 100.0
## A correction that top speed could not cover in this many seconds is a teleport.
const TELEPORT_SECONDS := 0.25

var replica := ZonedReplica.new()
var clock := ZonedClock.new()
var objects := ZonedObjects.new()
var items := ZonedItems.new()
## Null before the first frame.
var zone: ZonedZone

var _prediction: ZonedPrediction
## The local time that the positions are for.
var _shown_ms := 0.0
var _fade_start_ms := -INF
var _paused_at_ms := INF


## Moves everything to where it is at a local time. What is applied next counts as arriving then.
func advance(local_ms: float) -> void:
	_shown_ms = local_ms
	if zone == null:
		return
	var rest := maxf(1.0 - (local_ms - _fade_start_ms) / FADE_MS, 0.0)
	var tick := view_tick()
	var tick_ms := zone.tick_ms
	var low := zone.min_corner
	var high := zone.max_corner
	for entity: ZonedEntity in replica.movers.values():
		var estimate := entity.segment.at(tick, tick_ms).clamp(low, high)
		entity.position = estimate + entity.correction * rest
	replica.avatar.position = _predict() + replica.avatar.correction * rest
	objects.move_along_paths(clock.server_ms(local_ms))


func apply(frame: ZonedFrame) -> ZonedChanges:
	var changes := replica.apply(frame)
	if frame.is_reset:
		zone = frame.header.zone
		_prediction = ZonedPrediction.new(zone)
		_paused_at_ms = INF
	clock.note_frame(_shown_ms, frame.time_ms, frame.is_reset)
	_prediction.note_frame(replica.avatar, frame.tick)
	var now_ms := clock.server_ms(_shown_ms)
	objects.follow(changes, frame.header.content, now_ms)
	for entity in changes.entered:
		var is_predicted := entity.is_avatar
		entity.position = _predict() if is_predicted else replica.extrapolate(entity, view_tick())
	objects.move_along_paths(now_ms)
	_fade_from_shown()
	return changes


func apply_patch(patch: ZonedFrame) -> ZonedChanges:
	var changes := replica.apply_patch(patch)
	var now_ms := clock.server_ms(_shown_ms)
	objects.follow(changes, patch.header.content, now_ms)
	objects.move_along_paths(now_ms)
	return changes


## Returns the respawns that are due, or null.
func respawn() -> ZonedChanges:
	if zone == null or clock.server_ms(_shown_ms) < objects.next_respawn_ms:
		return null
	var changes := objects.respawn(clock.server_ms(_shown_ms))
	objects.move_along_paths(clock.server_ms(_shown_ms))
	return changes


func note_round_trip(round_trip_ms: float) -> void:
	clock.note_round_trip(round_trip_ms)
	if zone:
		_fade_from_shown()


func note_steer(steer: ZonedSteer, sent_ms: float) -> void:
	_prediction.note_steer(steer, _tick_at(sent_ms) + clock.round_trip_ms / zone.tick_ms)


## Stops all that moves, until the next reset frame.
func pause() -> void:
	_paused_at_ms = minf(_paused_at_ms, _shown_ms)


func view_tick() -> float:
	return _tick_at(_shown_ms)


func _tick_at(local_ms: float) -> float:
	var view_ms := clock.view_ms(minf(local_ms, _paused_at_ms))
	return replica.frame.tick + (view_ms - replica.frame.time_ms) / zone.tick_ms


func _predict() -> Vector3:
	var tick := view_tick()
	var input_tick := tick + clock.round_trip_ms / zone.tick_ms
	return _prediction.position(replica.avatar, objects.bound, tick, input_tick)


## Keeps what is shown in place although the estimates have moved, and lets the difference fade.
func _fade_from_shown() -> void:
	_fade_start_ms = _shown_ms
	var tick := view_tick()
	var tick_ms := zone.tick_ms
	var low := zone.min_corner
	var high := zone.max_corner
	for entity: ZonedEntity in replica.movers.values():
		_correct(entity, entity.segment.at(tick, tick_ms).clamp(low, high))
	_correct(replica.avatar, _predict())


func _correct(entity: ZonedEntity, estimate: Vector3) -> void:
	var correction := entity.position - estimate
	if correction.length() <= entity.layout.max_speed * TELEPORT_SECONDS:
		entity.correction = correction
	else:
		entity.correction = Vector3.ZERO
		entity.position = estimate
