extends Node3D
## An object of the demo world. Its model is built again whenever it changes.

const Parts := preload("parts.gd")

const WOOD := Color("8a5a33")
const STONE := Color("9aa0a8")
const GOLD := Color("ffc933")
const WATER := Color("4aa3df")
const LEAVES := Color("2f7d43")
const PICKUPS: Dictionary[String, Color] = {
	"pickup.herb": Color("a9f0b0"),
	"pickup.gem": Color("3557ff"),
}

## The spawner sets this.
var object: ZonedObject


func _ready() -> void:
	object.changed.connect(_build)
	_build()


func _build() -> void:
	for part in get_children():
		part.queue_free()
	var shape := object.footprint
	match object.definition.get_slice(".", 0):
		"paving":
			Parts.prism(self, Color("c4b594"), shape, 0.02)
		"water":
			Parts.prism(self, WATER, shape, 0.04)
		"fountain":
			Parts.post(self, STONE, shape.radius, 0.0, 0.5)
			Parts.post(self, WATER, shape.radius - 0.2, 0.0, 0.52)
			Parts.post(self, STONE, 0.2, 0.0, 1.2, 2.5)
			Parts.ball(self, WATER, 0.3, Vector3.UP * 1.3)
		"chest":
			_build_chest(shape.bounds.size.x)
		"door", "portcullis", "crate", "raft":
			Parts.prism(self, WOOD, shape, 1.1 if object.is_solid else 0.1)
		"node" when object.definition == "node.tree":
			_build_tree()
		"pickup":
			Parts.ball(self, PICKUPS.get(object.definition, GOLD), 0.22, Vector3.UP * 0.35)
		"lever":
			var handle := Parts.post(self, GOLD, 0.08, 0.0, 1.0)
			handle.rotation.z = 0.5 if object.state == "on" else -0.5
		"torch":
			Parts.post(self, WOOD, 0.07, 0.0, 1.2)
			Parts.post(self, Color.ORANGE, 0.18, 1.2, 1.7, 0.0)
		_:
			Parts.prism(self, STONE, shape, 0.8 if object.is_solid else 0.1)


func _build_chest(size: float) -> void:
	Parts.box(self, WOOD, Vector3(size, 0.5, size * 0.8), Vector3.UP * 0.25)
	Parts.box(self, GOLD, Vector3(size * 0.8, 0.05, size * 0.6), Vector3.UP * 0.5)
	var hinge := Node3D.new()
	hinge.position = Vector3(0.0, 0.5, -size * 0.4)
	hinge.rotation.x = 0.0 if object.is_interactable else -1.9
	add_child(hinge)
	Parts.box(hinge, WOOD, Vector3(size, 0.2, size * 0.8), Vector3(0.0, 0.1, size * 0.4))


func _build_tree() -> void:
	Parts.post(self, WOOD, 0.25, 0.0, 1.0 if object.is_interactable else 0.3)
	# Each chop takes a tier.
	for tier in object.value:
		Parts.post(self, LEAVES, 1.2 - 0.28 * tier, 0.8 + 0.65 * tier, 2.0 + 0.6 * tier, 0.0)
