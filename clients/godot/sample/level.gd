extends Node3D
## The ground, walls and portals of a zone. A real game would load a scene by the map's name.

const Parts := preload("parts.gd")

const GROUNDS: Dictionary[String, Color] = {"town": Color("6fa055"), "crypt": Color("4d4a57")}
const WALL_COLOR := Color("a39c92")
const WALL_HEIGHT := 1.4

@export var client: ZonedClient

## The nodes that exist only in some world states, and their masks.
var _masks: Dictionary[Node3D, int] = {}


func _ready() -> void:
	client.zone_entered.connect(_build)
	client.frame_applied.connect(_show_world_state)


func _build(zone: ZonedZone) -> void:
	for part in get_children():
		part.queue_free()
	_masks.clear()
	var size := zone.max_corner - zone.min_corner
	var middle := (zone.min_corner + zone.max_corner) / 2.0
	var color: Color = GROUNDS.get(zone.map, GROUNDS["town"])
	Parts.box(self, color, Vector3(size.x, 1.0, size.z), Vector3(middle.x, -0.5, middle.z))
	for wall in zone.walls:
		_add_shape(wall, WALL_COLOR, WALL_HEIGHT)
	for portal: ZonedShape in zone.portals.values():
		_add_shape(portal, Color("7a3fe0"), 0.08)


func _add_shape(shape: ZonedShape, color: Color, height: float) -> void:
	var part := Parts.prism(self, color, shape, height)
	part.position += Vector3(shape.center.x, 0.0, shape.center.y)
	if shape.world_states != 0xFFFFFFFF:
		_masks[part] = shape.world_states


func _show_world_state() -> void:
	for part in _masks:
		part.visible = _masks[part] & client.avatar.get_field("world_states") != 0
