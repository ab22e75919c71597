extends Node3D
## Shows the glTF file that the server has as its zone, and collides as the server does.

const Prop := preload("prop.gd")

@export var client: ZonedClient

## The nodes that are objects, by placement id.
var _props: Dictionary[String, Prop] = {}


func _ready() -> void:
	client.object_bound.connect(_bind)


## A game would import its level in the editor. This reads the server's own file, wherever it is.
func open(path: String) -> Error:
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	var error := document.append_from_file(path, state)
	if error == OK:
		var scene := document.generate_scene(state)
		add_child(scene)
		_set_up(scene)
	return error


## A node with a class is an object or a spawner. All other meshes are the terrain.
func _set_up(node: Node) -> void:
	var extras: Dictionary = node.get_meta("extras", {})
	if "class" in extras and node is Node3D:
		_props[node.name] = Prop.new(node)
		add_child(_props[node.name])
		return
	if node is MeshInstance3D:
		_add_collider(node)
	for child in node.get_children():
		_set_up(child)


## Godot cannot stretch a collider, so the triangles are stretched instead.
func _add_collider(model: MeshInstance3D) -> void:
	var triangles := ConcavePolygonShape3D.new()
	triangles.set_faces(model.global_transform * model.mesh.get_faces())
	var collider := CollisionShape3D.new()
	collider.shape = triangles
	var body := StaticBody3D.new()
	body.add_child(collider)
	add_child(body)


func _bind(object: ZonedObject) -> void:
	if object.placement in _props:
		_props[object.placement].follow(object)
