extends RefCounted
## Works out which objects to show, and how, from their entities and the content.

const ZonedChanges := preload("changes.gd")
const ZonedContent := preload("../wire/content.gd")
const ZonedJsonReader := preload("../wire/json_reader.gd")
const ZonedPath := preload("path.gd")

var bound: Dictionary[String, ZonedObject] = {}
## The earliest time at which a respawn may be due, on the server's clock.
var next_respawn_ms := INF

var _content: ZonedContent
## Those whose respawn is still to come, present or not.
var _waiting: Dictionary[ZonedEntity, int] = {}
var _paths: Dictionary[ZonedObject, ZonedPath] = {}


func follow(changes: ZonedChanges, content: ZonedContent, now_ms: float) -> void:
	_content = content
	for entity in changes.left:
		if entity.archetype == "object":
			_waiting.erase(entity)
			_unbind(entity, changes)
	for entity: ZonedEntity in changes.entered + changes.updated.keys():
		if entity.archetype == "object":
			_show(entity, now_ms, changes)


func respawn(now_ms: float) -> ZonedChanges:
	var changes := ZonedChanges.new()
	next_respawn_ms = INF
	for entity: ZonedEntity in _waiting.keys():
		if _waiting[entity] <= now_ms:
			_show(entity, now_ms, changes)
		else:
			next_respawn_ms = minf(next_respawn_ms, _waiting[entity])
	return changes


func move_along_paths(now_ms: float) -> void:
	for object in _paths:
		object.entity.position = _paths[object].position(object.stamp_ms, now_ms)


func find(entity: ZonedEntity) -> ZonedObject:
	var object: ZonedObject = bound.get(str(entity.get_field("placement")))
	return object if object and object.entity == entity else null


func _show(entity: ZonedEntity, now_ms: float, changes: ZonedChanges) -> void:
	var definition: Dictionary = _content.definitions.get(entity.get_field("definition", ""), {})
	var record := _record(entity, definition, now_ms)
	var states: Dictionary = definition.get("states", {})
	var initial: Dictionary = states.get(definition.get("initial_state", ""), {})
	var look: Dictionary = states.get(record.state, initial)
	if not look.get("present", true):
		_unbind(entity, changes)
		return

	var object := find(entity)
	if object == null:
		object = _bind(entity, definition)
		changes.bound.append(object)
	elif record.keys().any(func(key: String) -> bool: return object.get(key) != record[key]):
		changes.changed.append(object)
	else:
		return
	object.previous_state = object.state
	for key: String in record:
		object.set(key, record[key])
	object.visual_variant = look.get("visual_variant", "")
	object.prompt = look.get("prompt", "")
	object.is_solid = look.get("solid", false)
	var is_known: bool = record.state in states
	object.verbs = look.verbs if is_known else []
	object.is_interactable = is_known and look.interactable


## The object's record as it is to be shown, under the names of [ZonedObject]'s properties.
func _record(entity: ZonedEntity, definition: Dictionary, now_ms: float) -> Dictionary:
	var record := {"state": "", "value": 0, "revision": 0, "stamp_ms": 0, "respawn_at_ms": 0}
	for key: String in record:
		record[key] = entity.get_field(key, record[key])
	var deadline_ms: int = record.respawn_at_ms
	if deadline_ms > now_ms:
		_waiting[entity] = deadline_ms
		next_respawn_ms = minf(next_respawn_ms, deadline_ms)
		return record
	_waiting.erase(entity)
	if deadline_ms > 0 and not definition.is_empty():
		record.state = definition.initial_state
		record.value = definition.initial_value
		record.stamp_ms = 0
		record.respawn_at_ms = 0
	return record


func _bind(entity: ZonedEntity, definition: Dictionary) -> ZonedObject:
	var object := ZonedObject.new()
	object.entity = entity
	object.placement = entity.get_field("placement", "")
	object.definition = entity.get_field("definition", "")
	object.is_resolved = not definition.is_empty()
	object.label = definition.get("label", "")
	object.kind = definition.get("kind", "")
	object.reach = definition.get("reach", INF)
	object.footprint = _footprint(entity)
	var json: String = entity.get_field("zoned.properties", "")
	var properties: Variant = null if json.is_empty() else ZonedJsonReader.new().parse_exactly(json)
	if properties is Dictionary:
		object.properties = properties
	var points: Array = entity.get_field("path", [])
	var speed: float = entity.get_field("path_speed", 0.0)
	if points.size() >= 3 and points.all(is_finite) and speed >= 0.0 and is_finite(speed):
		_paths[object] = ZonedPath.new(points, entity.get_enum_name("path_mode"), speed)
	bound[object.placement] = object
	return object


func _unbind(entity: ZonedEntity, changes: ZonedChanges) -> void:
	var object := find(entity)
	if object:
		bound.erase(object.placement)
		_paths.erase(object)
		changes.unbound.append(object)


func _footprint(entity: ZonedEntity) -> ZonedShape:
	var sizes: Array = entity.get_field("footprint", [])
	if sizes.is_empty() or not sizes.all(is_finite):
		sizes = [0.0]
	var center := Vector2(entity.segment.x, entity.segment.z)
	var shape := ZonedShape.circle(center, sizes[0])
	if sizes.size() > 2:
		entity.yaw = sizes[2]
	if sizes.size() > 1:
		var half := Vector2(sizes[0], sizes[1]) / 2.0
		shape = ZonedShape.box(center, half, Vector2.from_angle(-entity.yaw))
	shape.layer = entity.get_field("layer", 0)
	shape.set_heights(entity.get_field("heights", []))
	return shape
