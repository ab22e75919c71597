class_name ZonedSpawner2D
extends Node2D
## Adds a child scene for each entity and object that a [ZonedClient] sees, and moves it.
##
## The world is seen from above: its X points right, and its Z points down the screen.

## A scene has been added.
signal spawned(node: Node2D, entity: ZonedEntity)
## A scene is about to be freed. Give it another parent to keep it, say for a last animation.
signal despawning(node: Node2D, entity: ZonedEntity)

const ZonedBinder := preload("nodes/binder.gd")

## The client whose view is shown.
@export var client: ZonedClient:
	set(value):
		client = value
		_follow()
## Which scene shows what. Each one's root must be a [Node2D].
@export var scenes: ZonedScenes:
	set(value):
		scenes = value
		_follow()
## The size of a world unit, which in an imported map is one tile. Set it before joining.
@export_range(1.0, 256.0, 1.0, "or_greater", "suffix:px") var pixels_per_unit := 32.0
## How fast a scene that is drawn facing down turns to its entity's yaw, in radians a second. At 0
## it is never turned, which suits upright sprites.
@export_range(0.0, 50.0, 0.1, "or_greater") var turn_speed := 0.0
## Turn this off if your own controller moves the avatar and reports its position.
@export var moves_avatar := true

var _binder := ZonedBinder.new(self, "Node2D", _place)


func _init() -> void:
	# The client's positions are smooth already, and change in every drawn frame.
	physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
	_binder.spawned.connect(spawned.emit)
	_binder.despawning.connect(despawning.emit)


func _ready() -> void:
	_binder.follow(client, scenes)


func _process(delta: float) -> void:
	var turn := turn_speed * delta
	var moving := _binder.moving
	for entity: ZonedEntity in moving:
		var found: Variant = moving[entity]
		if is_instance_valid(found) and (moves_avatar or not entity.is_avatar):
			var node: Node2D = found
			node.position = to_pixels(entity.position)
			if turn > 0.0:
				node.rotation = rotate_toward(node.rotation, -entity.yaw, turn)


## Returns the scene that shows an entity, or null.
func find_node(entity: ZonedEntity) -> Node2D:
	return _binder.find(entity)


## Converts a position in the world to this node's own coordinates.
func to_pixels(point: Vector3) -> Vector2:
	return Vector2(point.x, point.z) * pixels_per_unit


## Converts this node's own coordinates to X and Z, as [method ZonedClient.walk_to] takes them.
func to_ground(pixels: Vector2) -> Vector2:
	return pixels / pixels_per_unit


func _follow() -> void:
	if is_node_ready():
		_binder.follow(client, scenes)


func _place(node: Node2D, entity: ZonedEntity) -> void:
	node.position = to_pixels(entity.position)
	if turn_speed > 0.0:
		node.rotation = -entity.yaw
