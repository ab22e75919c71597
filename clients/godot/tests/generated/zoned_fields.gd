# Written by `zoned schemas --accessors`. Write it again rather than edit it.
class_name ZonedFields
extends RefCounted
## The game's fields, with their types. They follow an entity as frames change it.

@warning_ignore_start("shadowed_global_identifier", "shadowed_variable_base_class")

enum CaveBeastMood {
	UNRECOGNIZED = -1,
	CALM,
	VERY_ANGRY,
}

enum CaveBeastPast {
	UNRECOGNIZED = -1,
	CALM,
	VERY_ANGRY,
}


class CaveBeastFields:
	extends RefCounted

	var entity: ZonedEntity
	var is_tame: bool:
		get:
			return entity.get_field("is_tame", false)
	var class_value: int:
		get:
			return entity.get_field("class", 0)
	var range: int:
		get:
			return entity.get_field("range", 0)
	var debt: int:
		get:
			return entity.get_field("debt", 0)
	var xp: int:
		get:
			return entity.get_field("xp", 0)
	var born: int:
		get:
			return entity.get_field("born", 0)
	var value_2nd_wind: float:
		get:
			return entity.get_field("2nd wind", 0.0)
	var mood: ZonedFields.CaveBeastMood:
		get:
			return ["calm", "very angry"].find(entity.get_enum_name("mood")) as ZonedFields.CaveBeastMood
	var lean: Vector2:
		get:
			return entity.get_vector2("lean")
	var gaze: Vector3:
		get:
			return entity.get_vector3("gaze")
	var tilt: Quaternion:
		get:
			return entity.get_quaternion("tilt")
	var entity_value: int:
		get:
			return entity.get_field("entity", ZonedEntity.NONE)
	var nick_name: String:
		get:
			return entity.get_field("nickName", "")
	var brand: PackedByteArray:
		get:
			return entity.get_field("brand", PackedByteArray())
	var past: Array[ZonedFields.CaveBeastPast]:
		get:
			var list_items: Array[ZonedFields.CaveBeastPast] = []
			for list_item: Variant in entity.get_list("past"):
				list_items.append(["calm", "very angry"].find(list_item) as ZonedFields.CaveBeastPast)
			return list_items
	var trail: Array[Vector2]:
		get:
			var list_items: Array[Vector2] = []
			for list_item: Variant in entity.get_list("trail"):
				list_items.append(list_item)
			return list_items
	## Zero or empty unless the player owns the entity.
	var secret: int:
		get:
			return entity.get_field("secret", 0)

	## Returns null unless the entity is of this archetype.
	static func of(wrapped: ZonedEntity) -> CaveBeastFields:
		if wrapped.archetype != "cave beast":
			return null
		var wrapper := CaveBeastFields.new()
		wrapper.entity = wrapped
		return wrapper


class PlayerFields:
	extends RefCounted

	var entity: ZonedEntity
	## Zero or empty unless the player owns the entity.
	var mana: int:
		get:
			return entity.get_field("mana", 0)

	## Returns null unless the entity is of this archetype.
	static func of(wrapped: ZonedEntity) -> PlayerFields:
		if wrapped.archetype != "player":
			return null
		var wrapper := PlayerFields.new()
		wrapper.entity = wrapped
		return wrapper
