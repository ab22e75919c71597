extends RefCounted
## Keeps one node for each entity and bound object. The 2D and the 3D spawner share it.

signal spawned(node: Node, entity: ZonedEntity)
signal despawning(node: Node, entity: ZonedEntity)

var nodes: Dictionary[ZonedEntity, Variant] = {}
## Those of [member nodes] that can move. The game may have freed any of them.
var moving := {}

var _client: ZonedClient
var _parent: Node
var _scenes: ZonedScenes
## The class that a scene's root must have, and what gives a new node its first position.
var _root_class: String
var _place: Callable


func _init(parent: Node, root_class: String, place: Callable) -> void:
	_parent = parent
	_root_class = root_class
	_place = place


## Starts afresh with what [param client] has in view. Either argument may be null.
func follow(client: ZonedClient, scenes: ZonedScenes) -> void:
	if is_instance_valid(_client):
		for link in _links():
			_client.disconnect(link[0], link[1])
	for entity: ZonedEntity in nodes.keys():
		_despawn(entity)
	_client = client if scenes and is_instance_valid(client) else null
	_scenes = scenes
	if _client == null:
		return
	for link in _links():
		_client.connect(link[0], link[1])
	for entity: ZonedEntity in _client.entities.values():
		_spawn_entity(entity)
	for object: ZonedObject in _client.objects.values():
		_spawn_object(object)


func find(entity: ZonedEntity) -> Node:
	var node: Variant = nodes.get(entity)
	return node if is_instance_valid(node) else null


func _links() -> Array[Array]:
	return [
		[&"entity_entered", _spawn_entity],
		[&"entity_left", _despawn],
		[&"object_bound", _spawn_object],
		[&"object_unbound", _despawn_object],
	]


func _spawn_entity(entity: ZonedEntity) -> void:
	if entity.archetype != "object":
		_spawn(_scenes.for_entity(entity), entity, null)


func _spawn_object(object: ZonedObject) -> void:
	_spawn(_scenes.for_object(object), object.entity, object)


func _spawn(scene: PackedScene, entity: ZonedEntity, object: ZonedObject) -> void:
	if scene == null or entity in nodes:
		return
	var node := scene.instantiate()
	if not node.is_class(_root_class):
		push_error("The root of %s must be a %s." % [scene.resource_path, _root_class])
		node.free()
		return
	# Setting a property that the scene's script does not have does nothing.
	node.set(&"entity", entity)
	node.set(&"object", object)
	_place.call(node, entity)
	nodes[entity] = node
	if entity.layout.has_motion or (object and entity.get_field("path")):
		moving[entity] = node
	_parent.add_child(node)
	spawned.emit(node, entity)


func _despawn_object(object: ZonedObject) -> void:
	_despawn(object.entity)


func _despawn(entity: ZonedEntity) -> void:
	var node := find(entity)
	nodes.erase(entity)
	moving.erase(entity)
	if node == null:
		return
	despawning.emit(node, entity)
	if is_instance_valid(node) and node.get_parent() == _parent:
		node.queue_free()
