extends RefCounted
## Writes a frame for the vectors' documents, with the fields that they lack added to the schema.

const Frames := preload("frames.gd")
const TestCase := preload("test_case.gd")

const START_MS := 1_800_000_000_000
const AVATAR := 0
## The zone reaches from the origin to here.
const SIZE := 64.0
const MAX_SPEED := 12.0

static var _documents := {}

var bytes := PackedByteArray()


static func documents() -> Dictionary:
	if _documents.is_empty():
		_documents = TestCase.vectors("session").documents
		var archetypes: Array = _documents["schema-1"].archetypes
		var words := {"type": "str", "max": 1024}
		archetypes[0].fields += [_field("zoned.correction_tag", "owner", 0, words)]
		archetypes[1].fields += [
			_field("zoned.properties", "enter", 0, words),
			_field("heat", "public", 1, {"type": "u8"}),
		]
	return _documents.duplicate(true)


## A reset frame with the avatar at (16, 0, 8).
static func reset(zone: String = "town") -> Frames:
	var frame := next(0).varint(100).varint(START_MS).varint(50)
	frame.text(zone).text("schema-1").text("content-1")
	frame.floats([0.0, 0.0, 0.0, SIZE, SIZE, SIZE]).varint(AVATAR)
	frame.raw([0, AVATAR, 0, 0]).flat(Vector2(16.0, 8.0), Vector2.ZERO)
	frame.text("ann").raw([0]).floats([0.4])
	frame.raw([4, AVATAR, 7, 0, 0]).floats([6.0]).raw([1, 1, 2]).floats([-INF, INF])
	return frame.raw([0, 0]).text("")


static func next(ticks: int = 1) -> Frames:
	return Frames.new().varint(ticks)


static func _field(name: String, section: String, group: int, codec: Dictionary) -> Dictionary:
	return {"name": name, "section": section, "group": group, "codec": codec}


## An object enters in the state "available", with a heat of 20.
func object(
	id: int, placement: String, at: Vector2, definition := "herb", properties := ""
) -> Frames:
	raw([0]).varint(id).raw([1]).coordinate(at.x).coordinate(0.0).coordinate(at.y)
	text(placement).text(definition).raw([1]).floats([0.5]).raw([0, 2]).floats([-INF, INF])
	raw([0]).floats([0.0]).raw([0])
	return text("available").raw([0, 0, 0, 0]).text(properties).raw([20])


func object_state(id: int, state: String, revision: int) -> Frames:
	return raw([9]).varint(id).text(state).raw([0, revision, 0, 0])


## An entity of the archetype "entity" enters.
func entity(id: int, at: Vector2, velocity := Vector2.ZERO) -> Frames:
	return raw([0]).varint(id).raw([2, 0]).flat(at, velocity).raw([0, 0])


func turn(id: int, at: Vector2, velocity: Vector2) -> Frames:
	return raw([2]).varint(id).flat(at, velocity)


func face(id: int, yaw: float) -> Frames:
	return raw([9]).varint(id).raw([roundi(yaw * 256.0 / TAU) & 255])


func leave(id: int) -> Frames:
	return raw([1]).varint(id)


func correct(number: int, tag: String) -> Frames:
	return raw([4, AVATAR, 1, number, number]).text(tag)


func flat(at: Vector2, velocity: Vector2) -> Frames:
	coordinate(at.x).coordinate(at.y)
	for speed: float in [velocity.x, velocity.y]:
		var code := roundi(speed / MAX_SPEED * 32767.0) & 0xFFFF
		raw([code & 255, code >> 8])
	return self


func coordinate(value: float) -> Frames:
	var code := roundi(value / SIZE * (1 << 24))
	return raw([code & 255, (code >> 8) & 255, code >> 16])


func varint(value: int) -> Frames:
	while value > 127:
		bytes.append(value & 127 | 128)
		value >>= 7
	return raw([value])


func text(value: String) -> Frames:
	return varint(value.to_utf8_buffer().size()).raw(value.to_utf8_buffer())


func floats(values: PackedFloat32Array) -> Frames:
	return raw(values.to_byte_array())


func raw(more: PackedByteArray) -> Frames:
	bytes.append_array(more)
	return self
