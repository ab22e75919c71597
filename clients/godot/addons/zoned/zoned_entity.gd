class_name ZonedEntity
extends RefCounted
## Something in the player's view: a player, an object, or an entity of the game's.
##
## The client keeps it up to date for as long as it is in view. Treat all of it as read-only.

## Fields have come or been forgotten. A field comes with its whole group, so it may be unchanged.
@warning_ignore("unused_signal")
signal changed(names: Array)
## It has left the view. If it comes back, it is another [ZonedEntity].
@warning_ignore("unused_signal")
signal left

const ZonedArchetype := preload("wire/archetype.gd")
const ZonedSegment := preload("wire/segment.gd")

## The value of an [code]entity_ref[/code] field that refers to nothing.
const NONE := -1

## Its number, which another entity may take after this one has left.
var id: int
## The name of its archetype, such as [code]player[/code].
var archetype: String
## Whether it is this client's own player.
var is_avatar := false
## Its fields by name. Owner fields are there only while the player owns it.
## [br]Integers, enums, ticks and entity references are ints, and an unsigned one of 2^63 or more is
## negative (see [method String.num_uint64]). Other numbers are floats. A vector or a quaternion is
## a [PackedFloat64Array], bytes are a [PackedByteArray], and a list is an [Array].
var fields: Dictionary[String, Variant] = {}
## Where to draw it now: predicted for the avatar, and otherwise extrapolated or along its path.
var position: Vector3
## Which way it faces, as for [member Node3D.rotation]: at 0 it faces +Z.
var yaw := 0.0
## Its velocity on the server, in units a second.
var velocity: Vector3:
	get:
		return Vector3(segment.velocity_x, segment.velocity_y, segment.velocity_z)
## What game code spawned it as, or else its archetype.
var kind: String:
	get:
		return str(fields.get("kind", archetype)) if archetype == "entity" else archetype
## What to call a player. Only the field [code]name[/code] is unique.
var display_name: String:
	get:
		var chosen := str(fields.get("zoned.display_name", ""))
		return str(fields.get("name", "")) if chosen.is_empty() else chosen

# These are the client's own.
var layout: ZonedArchetype
var segment := ZonedSegment.new()
## A frame is read into this, which changes places with the other once the frame has proved sound.
var next_segment := ZonedSegment.new()
## Where it was shown when the last frame came, less where that frame put it.
var correction: Vector3


## Returns a field, or [param default] if it has none of that name.
func get_field(name: String, default: Variant = null) -> Variant:
	return fields.get(name, default)


## Returns the name of an [code]enum[/code] field's value, or an empty string.
func get_enum_name(name: String) -> String:
	var is_enum := name in fields and not layout.codecs[name].names.is_empty()
	return layout.codecs[name].names[fields[name]] if is_enum else ""


## Returns a [code]vec2[/code] field, or zero.
func get_vector2(name: String) -> Vector2:
	var parts := _components(name, [0.0, 0.0])
	return Vector2(parts[0], parts[1])


## Returns a [code]vec3[/code] field, or zero.
func get_vector3(name: String) -> Vector3:
	var parts := _components(name, [0.0, 0.0, 0.0])
	return Vector3(parts[0], parts[1], parts[2])


## Returns a [code]quat3[/code] field, or the identity.
func get_quaternion(name: String) -> Quaternion:
	var parts := _components(name, [0.0, 0.0, 0.0, 1.0])
	return Quaternion(parts[0], parts[1], parts[2], parts[3])


## Returns a copy of a list field, or an empty array. Its enums are names, and its vectors and
## quaternions are Godot's own.
func get_list(name: String) -> Array:
	var items: Variant = fields.get(name)
	if items is not Array:
		return []
	var list: Array = items
	return list.map(_convert.bind(layout.codecs[name].item.names))


func _convert(item: Variant, names: PackedStringArray) -> Variant:
	if item is not PackedFloat64Array:
		return item if names.is_empty() else names[item]
	match len(item):
		2:
			return Vector2(item[0], item[1])
		3:
			return Vector3(item[0], item[1], item[2])
	return Quaternion(item[0], item[1], item[2], item[3])


func _components(name: String, default: PackedFloat64Array) -> PackedFloat64Array:
	var value: Variant = fields.get(name)
	return value if value is PackedFloat64Array and len(value) == default.size() else default
