extends RefCounted
## Slides the avatar's disc along the bounds, the walls and the solid objects.

## An overlap that counts as none, in world units.
const SKIN := 0.001
## Far from the origin a [Vector2] is coarser than the skin, by up to this share of its length.
const ROUNDING := 2.4e-7
## Enough for a corner. A disc that is still not free is wedged.
const MAX_PUSHES := 8
## Bounds the work for a tiny, fast body. What remains of the move is dropped.
const MAX_STEPS := 256
## The map is searched for walls again only when the avatar has come this many units further.
const NEIGHBOURHOOD := 8.0

var _zone: ZonedZone
var _searched := Rect2()
var _near_walls: Array[ZonedShape] = []
var _shapes: Array[ZonedShape] = []
var _radius := 0.0


func _init(zone: ZonedZone) -> void:
	_zone = zone


## Finds what could stop the avatar within [param travel] of [param from].
func gather(
	avatar: ZonedEntity, objects: Dictionary[String, ZonedObject], from: Vector3, travel: float
) -> void:
	_radius = avatar.get_field("radius", 0.0)
	if not (_radius > 0.0 and is_finite(_radius)):
		_radius = SKIN
	var reach := Rect2(from.x, from.z, 0.0, 0.0).grow(travel + _radius)
	if not _searched.encloses(reach):
		_searched = reach.grow(NEIGHBOURHOOD)
		_near_walls.clear()
		for wall in _zone.walls:
			if _searched.intersects(wall.bounds):
				_near_walls.append(wall)

	_shapes.clear()
	for wall in _near_walls:
		if reach.intersects(wall.bounds) and _stops(wall, avatar, from.y):
			_shapes.append(wall)
	for object: ZonedObject in objects.values():
		if object.is_solid and reach.intersects(object.footprint.bounds):
			if _stops(object.footprint, avatar, from.y):
				_shapes.append(object.footprint)


## Where the disc ends when it tries to move by [param delta]. It goes in steps of half a radius, so
## its centre is never in a shape, and is pushed clear after each.
func slide(from: Vector2, delta: Vector2) -> Vector2:
	var steps := ceilf(delta.length() / (_radius / 2.0))
	var at := from
	for _step in int(minf(steps, MAX_STEPS)):
		var next := _push_clear(at + delta / steps)
		if not next.is_finite():
			break
		at = next
	return at


## The deepest overlap goes first, so a wall's face wins over the corner of its neighbour.
func _push_clear(point: Vector2) -> Vector2:
	var low := Vector2(_zone.min_corner.x + _radius, _zone.min_corner.z + _radius)
	var high := Vector2(_zone.max_corner.x - _radius, _zone.max_corner.z - _radius)
	var skin := maxf(SKIN, point.length() * ROUNDING)
	for _push in MAX_PUSHES:
		point = point.max(low).min(high)
		var disc := Rect2(point, Vector2.ZERO).grow(_radius)
		var deepest := Vector3(0.0, 0.0, _radius)
		for shape in _shapes:
			if disc.intersects(shape.bounds):
				var found := shape.separation(point)
				if found.z < deepest.z:
					deepest = found
		var depth := _radius - deepest.z
		if depth < skin:
			return point
		point += Vector2(deepest.x, deepest.y) * depth
	return Vector2.INF


static func _stops(shape: ZonedShape, avatar: ZonedEntity, y: float) -> bool:
	var layers: int = avatar.get_field("layers", 0)
	if shape.layer < 0 or shape.layer > 31 or layers & (1 << shape.layer) == 0:
		return false
	if shape.world_states & avatar.get_field("world_states", 0) == 0:
		return false
	var heights: Array = avatar.get_field("heights", [])
	return heights.size() != 2 or (y + heights[0] < shape.top and y + heights[1] > shape.bottom)
