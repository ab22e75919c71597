class_name ZonedShape
extends RefCounted
## A circle or a convex polygon on the ground: a wall, a portal or an object's footprint.
##
## A [Vector2] holds the world's X and Z.

## The polygon's corners in order, or none for a circle.
var corners := PackedVector2Array()
## The middle of the shape.
var center: Vector2
## A circle's radius.
var radius := 0.0
## The least rectangle around it.
var bounds: Rect2
## The number of its layer.
var layer := 0
## A mask of the world states in which it exists.
var world_states := 0xFFFFFFFF
## Where it begins on Y, which may be infinite.
var bottom := -INF
## Where it ends on Y, which may be infinite.
var top := INF


## Makes a circle.
static func circle(middle: Vector2, size: float) -> ZonedShape:
	var shape := ZonedShape.new()
	shape.center = middle
	shape.radius = absf(size)
	shape.bounds = Rect2(middle, Vector2.ZERO).grow(shape.radius)
	return shape


## Makes a box whose own X points along the unit vector [param axis].
static func box(middle: Vector2, half: Vector2, axis: Vector2) -> ZonedShape:
	var along := axis * half.x
	var across := axis.orthogonal() * half.y
	var shape := triangle(middle - along - across, middle - along + across, middle + along + across)
	shape.corners.append(middle + along - across)
	shape.bounds = shape.bounds.expand(shape.corners[3])
	shape.center = middle
	return shape


## Makes a triangle.
static func triangle(a: Vector2, b: Vector2, c: Vector2) -> ZonedShape:
	var shape := ZonedShape.new()
	shape.corners = [a, b, c]
	shape.center = (a + b + c) / 3.0
	shape.bounds = Rect2(a, Vector2.ZERO).expand(b).expand(c)
	return shape


## Sets [member bottom] and [member top] from a pair, in which NaN means unbounded.
func set_heights(heights: Array) -> void:
	if heights.size() == 2:
		bottom = -INF if is_nan(heights[0]) else heights[0]
		top = INF if is_nan(heights[1]) else heights[1]


## How far [param point] is outside the shape. It is negative inside.
func distance_to(point: Vector2) -> float:
	return separation(point).z


## Returns the unit direction that leads from the shape to [param point] in x and y, and
## [method distance_to] in z.
func separation(point: Vector2) -> Vector3:
	if corners.is_empty():
		return _away(point - center) - Vector3(0.0, 0.0, radius)
	var winding := signf((corners[1] - corners[0]).cross(corners[2] - corners[0]))
	var nearest_edge := Vector3(1.0, 0.0, INF)
	var farthest_line := Vector3(1.0, 0.0, -INF)
	var from := corners[-1]
	for to in corners:
		var outward := (to - from).normalized().orthogonal() * winding
		var beyond := (point - from).dot(outward)
		if beyond > farthest_line.z:
			farthest_line = Vector3(outward.x, outward.y, beyond)
		var edge := _away(point - Geometry2D.get_closest_point_to_segment(point, from, to))
		if edge.z < nearest_edge.z:
			nearest_edge = edge
		from = to
	return farthest_line if winding != 0.0 and farthest_line.z <= 0.0 else nearest_edge


static func _away(offset: Vector2) -> Vector3:
	var length := offset.length()
	return Vector3(offset.x / length, offset.y / length, length) if length > 0.0 else Vector3.RIGHT
