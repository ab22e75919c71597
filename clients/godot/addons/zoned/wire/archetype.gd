extends RefCounted
## A kind of entity in the schema: how it moves, and its fields.

const ZonedCodec := preload("codec.gd")
const ZonedJsonReader := preload("json_reader.gd")

const TEMPLATE := {
	"name": "",
	"motion": null,
	"fields": [{"name": "", "section": "", "group": 0, "codec": null}],
}
## The types of the built-in fields that the client computes with. A list's is that of its items.
const BUILT_IN: Dictionary[String, Dictionary] = {
	"player":
	{
		"name": TYPE_STRING,
		"zoned.display_name": TYPE_STRING,
		"zoned.correction_tag": TYPE_STRING,
		"radius": TYPE_FLOAT,
		"steered": TYPE_INT,
		"corrected": TYPE_INT,
		"speed": TYPE_FLOAT,
		"world_states": TYPE_INT,
		"layers": TYPE_INT,
		"heights": [TYPE_FLOAT],
		"items": [TYPE_STRING],
		"counts": [TYPE_INT],
	},
	"object":
	{
		"placement": TYPE_STRING,
		"definition": TYPE_STRING,
		"zoned.properties": TYPE_STRING,
		"footprint": [TYPE_FLOAT],
		"layer": TYPE_INT,
		"heights": [TYPE_FLOAT],
		"path": [TYPE_FLOAT],
		"path_speed": TYPE_FLOAT,
		"state": TYPE_STRING,
		"value": TYPE_INT,
		"revision": TYPE_INT,
		"stamp_ms": TYPE_INT,
		"respawn_at_ms": TYPE_INT,
	},
}

var name: String
var has_motion := false
var max_speed := 0.0
## A velocity's component is a signed number of this many bytes, times [member speed_step].
var speed_width := 1
var speed_step := 0.0
var codecs: Dictionary[String, ZonedCodec] = {}
## The fields that an enter record holds, and those of the two sections that have groups.
var enter_fields: Array[ZonedField] = []
var public_fields: Array[ZonedField] = []
var owner_fields: Array[ZonedField] = []


class ZonedField:
	var name: String
	var group_bit: int
	var codec: ZonedCodec


func _init(json: Variant, reader: ZonedJsonReader) -> void:
	var keys: Dictionary = reader.read(json, TEMPLATE, "archetype")
	name = keys.name
	if keys.motion != null:
		_read_motion(reader.read(keys.motion, {"max_speed": 0.0, "bits": 0}, "motion"), reader)
	for field: Dictionary in keys.fields:
		_add_field(field, reader)


func _read_motion(motion: Dictionary, reader: ZonedJsonReader) -> void:
	var bits: int = motion.bits
	max_speed = motion.max_speed
	if bits not in [8, 16, 24, 32] or not is_finite(max_speed):
		reader.fail("the motion of %s is out of range" % name)
		return
	has_motion = true
	speed_width = bits >> 3
	speed_step = max_speed / ((1 << (bits - 1)) - 1)


func _add_field(keys: Dictionary, reader: ZonedJsonReader) -> void:
	var field := ZonedField.new()
	field.name = keys.name
	field.codec = ZonedCodec.new(keys.codec, reader)
	if keys.group < 0 or keys.group > 7 or field.name in codecs or not _has_right_type(field):
		reader.fail("the field %s of %s is not as it should be" % [field.name, name])
		return
	field.group_bit = 1 << keys.group
	codecs[field.name] = field.codec
	if keys.section == "owner":
		owner_fields.append(field)
	else:
		enter_fields.append(field)
	if keys.section == "public":
		public_fields.append(field)


func _has_right_type(field: ZonedField) -> bool:
	var types: Dictionary = BUILT_IN.get(name, {})
	var expected: Variant = types.get(field.name)
	if expected is Array:
		return field.codec.item != null and field.codec.item.value_type == expected[0]
	return expected == null or field.codec.value_type == expected
