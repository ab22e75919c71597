class_name ZonedSpawner3D
extends Node3D
## Adds a child scene for each entity and object that a [ZonedClient] sees, and moves it.
##
## The server's axes and units are Godot's. A scene should face +Z, as imported models do.

## A scene has been added.
signal spawned(node: Node3D, entity: ZonedEntity)
## A scene is about to be freed. Give it another parent to keep it, say for a last animation.
signal despawning(node: Node3D, entity: ZonedEntity)

const ZonedBinder := preload("nodes/binder.gd")

## The client whose view is shown.
@export var client: ZonedClient:
	set(value):
		client = value
		_follow()
## Which scene shows what. Each one's root must be a [Node3D].
@export var scenes: ZonedScenes:
	set(value):
		scenes = value
		_follow()
## How fast a scene turns to its entity's yaw, in radians a second. At 0 it is never turned.
@export_range(0.0, 50.0, 0.1, "or_greater") var turn_speed := 12.0
## Turn this off if your own controller moves the avatar and reports its position.
@export var moves_avatar := true

var _binder := ZonedBinder.new(self, "Node3D", _place)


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
			var node: Node3D = found
			node.position = entity.position
			var angles := node.rotation
			if turn > 0.0 and not is_equal_approx(angles.y, entity.yaw):
				angles.y = rotate_toward(angles.y, entity.yaw, turn)
				node.rotation = angles


## Returns the scene that shows an entity, or null.
func find_node(entity: ZonedEntity) -> Node3D:
	return _binder.find(entity)


func _follow() -> void:
	if is_node_ready():
		_binder.follow(client, scenes)


func _place(node: Node3D, entity: ZonedEntity) -> void:
	node.position = entity.position
	if turn_speed > 0.0:
		node.rotation.y = entity.yaw
