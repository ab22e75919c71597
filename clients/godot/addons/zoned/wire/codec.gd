extends RefCounted
## Decodes one field's values, in 64-bit arithmetic.

enum Kind {
	UNKNOWN,
	BOOL,
	BITS,
	SIGNED,
	VAR_UINT,
	VAR_INT,
	VAR_UINT64,
	VAR_INT64,
	TICK_LO,
	ENTITY_REF,
	F32,
	F16,
	QUANT,
	UNORM,
	SNORM,
	ANGLE,
	VECTOR,
	QUAT3,
	STR,
	BLOB,
	BYTES,
	LIST,
}

const ZonedCodec := preload("codec.gd")
const ZonedCursor := preload("cursor.gd")
const ZonedJsonReader := preload("json_reader.gd")

## For each type in a schema: its kind, the Variant type of its values, and its bits if fixed.
const TYPES: Dictionary[String, Array] = {
	"bool": [Kind.BOOL, TYPE_BOOL, 1],
	"u8": [Kind.BITS, TYPE_INT, 8],
	"u16": [Kind.BITS, TYPE_INT, 16],
	"u32": [Kind.BITS, TYPE_INT, 32],
	"i8": [Kind.SIGNED, TYPE_INT, 8],
	"i16": [Kind.SIGNED, TYPE_INT, 16],
	"i32": [Kind.SIGNED, TYPE_INT, 32],
	"var_uint": [Kind.VAR_UINT, TYPE_INT],
	"var_int": [Kind.VAR_INT, TYPE_INT],
	"var_uint64": [Kind.VAR_UINT64, TYPE_INT],
	"var_int64": [Kind.VAR_INT64, TYPE_INT],
	"bits": [Kind.BITS, TYPE_INT],
	"enum": [Kind.BITS, TYPE_INT],
	"tick_lo": [Kind.TICK_LO, TYPE_INT],
	"entity_ref": [Kind.ENTITY_REF, TYPE_INT],
	"f32": [Kind.F32, TYPE_FLOAT],
	"f16": [Kind.F16, TYPE_FLOAT],
	"quant": [Kind.QUANT, TYPE_FLOAT],
	"unorm": [Kind.UNORM, TYPE_FLOAT],
	"snorm": [Kind.SNORM, TYPE_FLOAT],
	"angle": [Kind.ANGLE, TYPE_FLOAT],
	"vec2": [Kind.VECTOR, TYPE_PACKED_FLOAT64_ARRAY],
	"vec3": [Kind.VECTOR, TYPE_PACKED_FLOAT64_ARRAY],
	"quat3": [Kind.QUAT3, TYPE_PACKED_FLOAT64_ARRAY],
	"str": [Kind.STR, TYPE_STRING],
	"blob": [Kind.BLOB, TYPE_PACKED_BYTE_ARRAY],
	"bytes": [Kind.BYTES, TYPE_PACKED_BYTE_ARRAY],
	"list": [Kind.LIST, TYPE_ARRAY],
}
const TEMPLATE := {
	"type": "",
	"bits": 8,
	"names": [""],
	"min": 0.0,
	"max": 0.0,
	"scale": 0.0,
	"length": 0,
	"of": null,
}

var value_type := TYPE_NIL
## The names of an enum's values.
var names: PackedStringArray
## The codec of a list's items.
var item: ZonedCodec

var _type: String
var _kind := Kind.UNKNOWN
var _width: int
## How many codes there are, and the greatest signed one.
var _codes: int
var _limit: int
var _min: float
var _max: float
var _max_length: int
var _scale: float
var _length: int


func _init(json: Variant, reader: ZonedJsonReader, is_item: bool = false) -> void:
	var keys: Dictionary = reader.read(json, TEMPLATE, "codec")
	_type = keys.type
	# A later server's codec does no harm until a value of it comes.
	var traits: Array = TYPES.get(_type, [Kind.UNKNOWN, TYPE_NIL])
	_kind = traits[0]
	value_type = traits[1]
	var bits: int = traits[2] if traits.size() > 2 else keys.bits
	if bits < 1 or bits > 32 or keys.length < 0 or (is_item and _kind == Kind.LIST):
		reader.fail("a codec of type %s is out of range" % _type)
		return
	if _type == "enum":
		names = keys.names
	_width = (bits + 7) >> 3
	_codes = names.size() if _type == "enum" else 1 << bits
	_limit = (1 << (bits - 1)) - 1
	_min = keys.min
	_max = keys.max
	_max_length = int(clampf(_max, 0.0, ZonedCursor.MAX_U32))
	_scale = keys.scale
	_length = {"vec2": 2, "vec3": 3}.get(_type, keys.length)
	if _kind == Kind.LIST:
		item = ZonedCodec.new(keys.of, reader, true)


## [param tick] is the frame's.
func read(cursor: ZonedCursor, tick: int) -> Variant:
	# A yaw changes more often than all other fields together.
	if _kind == Kind.ANGLE:
		return cursor.signed(_width) * TAU / _codes
	if value_type == TYPE_FLOAT:
		return _read_float(cursor)
	if value_type == TYPE_INT:
		return _read_int(cursor, tick)
	return _read_other(cursor, tick)


func _read_float(cursor: ZonedCursor) -> float:
	var value: float
	match _kind:
		Kind.F32:
			value = cursor.f32()
		Kind.F16:
			value = cursor.f16()
		Kind.QUANT:
			value = _min + cursor.unsigned(_width) * ((_max - _min) / _codes)
		Kind.UNORM:
			value = cursor.unsigned(_width) / float(_codes - 1)
		Kind.SNORM:
			value = maxf(cursor.signed(_width) / float(_limit), -1.0)
	return value


func _read_int(cursor: ZonedCursor, tick: int) -> int:
	var value: int
	match _kind:
		Kind.BITS:
			value = _read_code(cursor)
		Kind.SIGNED:
			value = cursor.signed(_width)
		Kind.VAR_UINT:
			value = cursor.varint(ZonedCursor.MAX_U32)
		Kind.VAR_INT:
			value = _from_zigzag(cursor.varint(ZonedCursor.MAX_U32))
		Kind.VAR_UINT64:
			value = cursor.varint64()
		Kind.VAR_INT64:
			value = _from_zigzag(cursor.varint64())
		Kind.TICK_LO:
			value = maxi(tick - ((tick - cursor.unsigned(2)) & 0xFFFF), 0)
		Kind.ENTITY_REF:
			value = cursor.varint(ZonedCursor.MAX_U32 + 1) - 1
	return value


func _read_other(cursor: ZonedCursor, tick: int) -> Variant:
	var value: Variant = null
	match _kind:
		Kind.BOOL:
			value = _read_code(cursor) == 1
		Kind.STR:
			value = cursor.text(_max_length)
		Kind.BLOB:
			value = cursor.take(cursor.varint(_max_length))
		Kind.BYTES:
			value = cursor.take(_length)
		Kind.VECTOR:
			value = _read_vector(cursor)
		Kind.QUAT3:
			value = _read_quaternion(cursor)
		Kind.LIST:
			value = _read_list(cursor, tick)
		_:
			cursor.fail("the codec %s is unknown" % _type)
	return value


func _read_code(cursor: ZonedCursor) -> int:
	var code := cursor.unsigned(_width)
	if code >= _codes:
		cursor.fail("the code %d is not below %d" % [code, _codes])
	return code


func _read_vector(cursor: ZonedCursor) -> PackedFloat64Array:
	var components := PackedFloat64Array()
	for _axis in _length:
		components.append(cursor.signed(_width) * _scale)
	return components


func _read_quaternion(cursor: ZonedCursor) -> PackedFloat64Array:
	var code := cursor.unsigned(4)
	var components := PackedFloat64Array()
	var squares := 0.0
	for shift: int in [2, 12, 22]:
		var component := ((((code >> shift) & 1023) ^ 512) - 512) / 511.0 * sqrt(0.5)
		components.append(component)
		squares += component * component
	components.insert(code & 3, sqrt(maxf(0.0, 1.0 - squares)))
	return components


func _read_list(cursor: ZonedCursor, tick: int) -> Array:
	var count := cursor.varint(_max_length)
	var items := []
	if count < _min or count > cursor.remaining:
		cursor.fail("a list is too short")
		return items
	for _index in count:
		items.append(item.read(cursor, tick))
	return items


# GDScript does not shift negative numbers, so the top bit is moved by itself.
static func _from_zigzag(code: int) -> int:
	var half := ((code & 0x7FFFFFFFFFFFFFFF) >> 1) | (int(code < 0) << 62)
	return half ^ -(code & 1)
