extends RefCounted
## The entities in the player's view, as of the last frame.

const ZonedChanges := preload("changes.gd")
const ZonedFrame := preload("../wire/frame.gd")

## The last frame, or null before the first.
var frame: ZonedFrame
var entities: Dictionary[int, ZonedEntity] = {}
## Those that have motion, without the avatar.
var movers: Dictionary[int, ZonedEntity] = {}
var avatar: ZonedEntity
var inventory: Dictionary[String, int] = {}


## Takes a frame that has no fault.
func apply(next: ZonedFrame) -> ZonedChanges:
	var changes := ZonedChanges.new()
	var corrected: int = avatar.get_field("corrected", 0) if avatar else 0
	frame = next
	changes.is_frame = true
	changes.zone = next.header.zone if next.is_reset else null
	for id in next.left:
		entities.erase(id)
		movers.erase(id)
		changes.left.append(next.left[id])
	for entity: ZonedEntity in next.moved:
		var spare := entity.segment
		entity.segment = entity.next_segment
		entity.next_segment = spare
	for entity: ZonedEntity in next.values:
		var values: Dictionary = next.values[entity]
		entity.fields.merge(values, true)
		var yaw: Variant = values.get("yaw")
		if yaw is float and is_finite(yaw):
			entity.yaw = yaw
		if next.has_null_values:
			_forget_nulls(entity)
		# In a crowd, most changes interest nobody.
		if entity.archetype == "object" or entity.has_connections(&"changed"):
			changes.updated[entity] = values.keys()
	for entity: ZonedEntity in next.entered.values():
		changes.updated.erase(entity)
		entities[entity.id] = entity
		changes.entered.append(entity)
		if entity.layout.has_motion and not entity.is_avatar:
			movers[entity.id] = entity

	avatar = entities[next.header.avatar_id]
	if not next.is_reset and avatar.get_field("corrected", 0) != corrected:
		changes.is_corrected = true
		changes.corrected_position = extrapolate(avatar, next.tick)
		changes.correction_tag = avatar.get_field("zoned.correction_tag", "")
	if "counts" in next.values.get(avatar, {}):
		changes.has_new_inventory = _update_inventory()
	return changes


## Takes a patch that has no fault. The tick and the time stay those of the last frame.
func apply_patch(patch: ZonedFrame) -> ZonedChanges:
	var last := frame
	var changes := apply(patch)
	frame = last
	changes.is_frame = false
	return changes


## Where its segment has an entity at a tick, which may be a fraction.
func extrapolate(entity: ZonedEntity, tick: float) -> Vector3:
	var zone := frame.header.zone
	return entity.segment.at(tick, zone.tick_ms).clamp(zone.min_corner, zone.max_corner)


func _forget_nulls(entity: ZonedEntity) -> void:
	for name: String in entity.fields.keys():
		if entity.fields[name] == null:
			entity.fields.erase(name)


func _update_inventory() -> bool:
	var items: Array = avatar.get_field("items", [])
	var counts: Array = avatar.get_field("counts", [])
	var before := inventory
	inventory = {}
	for index in mini(items.size(), counts.size()):
		inventory[items[index]] = counts[index]
	return inventory != before
