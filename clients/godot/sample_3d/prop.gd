extends StaticBody3D
## Keeps a node of the level, and a collider for it, in step with its object on the server.

var _model: Node3D
var _collider := CollisionShape3D.new()


func _init(model: Node3D) -> void:
	_model = model
	add_child(_collider)
	_hide()


func follow(object: ZonedObject) -> void:
	# The server stops bodies at an object's footprint, between its heights.
	var footprint := object.footprint
	var points := PackedVector3Array()
	for corner in footprint.corners:
		points.append(Vector3(corner.x, footprint.bottom, corner.y))
		points.append(Vector3(corner.x, footprint.top, corner.y))
	var prism := ConvexPolygonShape3D.new()
	prism.points = points
	_collider.shape = prism
	# A signal of the object must not hold the object, or neither is ever freed.
	object.changed.connect(_show.bind(weakref(object)))
	object.unbound.connect(_hide)
	_show(weakref(object))


func _show(reference: WeakRef) -> void:
	var object: ZonedObject = reference.get_ref()
	_collider.disabled = not object.is_solid
	_model.visible = object.is_solid or object.definition != "door"
	var lid: Node3D = _model.get_node_or_null("Lid")
	if lid:
		lid.visible = object.state != "open"


func _hide() -> void:
	_collider.disabled = true
	_model.visible = false
