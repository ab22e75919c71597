extends RefCounted
## Runs the player's steers ahead of the server, in one zone.

const ZonedObstacles := preload("obstacles.gd")
const ZonedSteer := preload("steer.gd")

## Beyond this a guess is worth nothing, and the avatar waits for the server.
const HORIZON_MS := 2000.0
## More than can be sent within the horizon. The oldest go first.
const MAX_PENDING := 256
## Covers a position's quantization and the server's own tolerance, in world units.
const ARRIVED := 0.01

var _zone: ZonedZone
var _obstacles: ZonedObstacles
var _applied: ZonedSteer
var _pending: Array[ZonedSteer] = []


func _init(zone: ZonedZone) -> void:
	_zone = zone
	_obstacles = ZonedObstacles.new(zone)


## The step after a steer arrives moves by it, so it counts from the tick before that.
func note_steer(steer: ZonedSteer, input_tick: float) -> void:
	steer.tick = floorf(input_tick)
	_pending.append(steer)
	if _pending.size() > MAX_PENDING:
		_pending.pop_front()


func note_frame(avatar: ZonedEntity, tick: int) -> void:
	var steered: int = avatar.get_field("steered", 0)
	var index := _pending.find_custom(
		func(steer: ZonedSteer) -> bool: return steer.number == steered
	)
	if index >= 0:
		_applied = _pending[index]
		_pending = _pending.slice(index + 1)
	for steer in _pending:
		steer.tick = maxf(steer.tick, tick)

	# The server forgets a target that it has reached, and does not walk back after a push.
	if _applied and _applied.kind == ZonedSteer.Kind.TARGET:
		var origin := Vector3(avatar.segment.x, 0.0, avatar.segment.z)
		if origin.distance_to(_applied.vector) < ARRIVED:
			_applied = null


## The avatar one tick before the input tick. No new steer can reach back further than that, so
## none has to take back what has been shown.
func position(
	avatar: ZonedEntity,
	objects: Dictionary[String, ZonedObject],
	view_tick: float,
	input_tick: float
) -> Vector3:
	# Without the triangles, a guess would go through walls and stairs.
	if _zone.has_terrain:
		return avatar.segment.at(view_tick, _zone.tick_ms).clamp(_zone.min_corner, _zone.max_corner)
	var start := minf(view_tick - 1.0, INF if _pending.is_empty() else _pending[0].tick)
	var span := minf(input_tick - 1.0 - start, HORIZON_MS / _zone.tick_ms)
	var known := avatar.segment.at(start, _zone.tick_ms).clamp(_zone.min_corner, _zone.max_corner)
	var stride: float = avatar.get_field("speed", 0.0) * _zone.tick_ms / 1000.0
	if not (stride > 0.0 and is_finite(stride) and span > 0.0):
		return known

	var at := Vector2(known.x, known.z)
	var steer := _applied
	var next := 0
	var has_gathered := false
	for whole in ceili(start + span) - floori(start):
		var tick := maxf(floorf(start) + whole, start)
		while next < _pending.size() and _pending[next].tick <= tick:
			steer = _pending[next]
			next += 1
		if steer == null or not (steer.is_lasting() or steer.zone in ["", _zone.name]):
			continue
		var delta := steer.wish(at, stride * (minf(floorf(tick) + 1.0, start + span) - tick))
		if delta == Vector2.ZERO:
			continue
		if not has_gathered:
			_obstacles.gather(avatar, objects, known, stride * span)
			has_gathered = true
		at = _obstacles.slide(at, delta)
	return Vector3(at.x, known.y, at.y)
