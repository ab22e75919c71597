extends RefCounted
## One frame, read whole before anything is changed, so that a damaged one changes nothing.

## The kind of a change is CHANGE plus its group mask.
enum Record { ENTER, LEAVE, TURN, SEGMENT, OWNER, CLOCK, CHANGE = 8 }

const ZonedArchetype := preload("archetype.gd")
const ZonedCursor := preload("cursor.gd")
const ZonedFrame := preload("frame.gd")
const ZonedHeader := preload("header.gd")
const ZonedSegment := preload("segment.gd")

const POSITION_WIDTH := 3
const POSITION_MASK := 0xFFFFFF

## Why the frame is damaged, or nothing.
var fault: String:
	get:
		return _cursor.fault
var is_reset: bool
var header: ZonedHeader
var tick: int
## The tick's time on the server.
var time_ms: int
## The entities that are in view before this frame and leave, and those that are new after it.
var left: Dictionary[int, ZonedEntity] = {}
var entered: Dictionary[int, ZonedEntity] = {}
## The set of entities whose next_segment has been written, and for each entity its new values by
## field name, of which a null one is to be forgotten. A dictionary that is typed by a script class
## would take twice as long to use.
var moved := {}
var values := {}
var has_null_values := false

var _cursor: ZonedCursor
var _corner: PackedFloat64Array
var _step: PackedFloat64Array
var _in_view := {}


func _init(
	bytes: PackedByteArray,
	last: ZonedFrame,
	entities: Dictionary[int, ZonedEntity],
	documents: Dictionary[String, String]
) -> void:
	_cursor = ZonedCursor.new(bytes)
	var ticks := _cursor.varint()
	is_reset = ticks == 0
	if is_reset:
		tick = _cursor.varint()
		time_ms = _cursor.varint()
		header = ZonedHeader.new(_cursor, documents, last.header if last else null)
		left = entities.duplicate()
	elif last:
		header = last.header
		tick = last.tick + ticks
		time_ms = last.time_ms + ticks * header.zone.tick_ms
		_in_view.merge(entities)
	else:
		_cursor.fail("the first frame is not a reset")
		return
	_corner = header.corner
	_step = header.step
	if tick > ZonedCursor.MAX_EXACT:
		_cursor.fail("the tick is out of range")
	while _cursor.remaining > 0:
		_read_record(_cursor.varint(Record.CHANGE + 255))
	if fault.is_empty():
		_check_avatar()


func _read_record(kind: int) -> void:
	if kind == Record.CLOCK:
		time_ms = _cursor.varint()
		return
	var id := _cursor.varint(ZonedCursor.MAX_U32)
	var entity: ZonedEntity = _in_view.get(id)
	if kind == Record.ENTER:
		_enter(id)
	elif entity == null:
		_cursor.fail("entity %d is not in view" % id)
	elif kind > Record.CHANGE:
		_change(entity, entity.layout.public_fields, kind - Record.CHANGE)
	elif kind == Record.TURN:
		_read_flat_segment(entity, 0)
	elif kind == Record.SEGMENT:
		_read_segment(entity)
	elif kind == Record.OWNER:
		_change(entity, entity.layout.owner_fields, _cursor.unsigned(1))
	elif kind == Record.LEAVE:
		_leave(entity)
	else:
		_cursor.fail("the record kind %d is unknown" % kind)


func _enter(id: int) -> void:
	var number := _cursor.unsigned(1)
	if id in _in_view:
		_cursor.fail("entity %d enters twice" % id)
		return
	if number >= header.archetypes.size():
		_cursor.fail("the archetype %d is unknown" % number)
		return
	var layout := header.archetypes[number]
	var entity := ZonedEntity.new()
	entity.id = id
	entity.layout = layout
	entity.archetype = layout.name
	entity.is_avatar = id == header.avatar_id
	if layout.has_motion:
		_read_segment(entity)
	else:
		_read_position(entity.segment)
	var read := {}
	for field in layout.enter_fields:
		read[field.name] = field.codec.read(_cursor, tick)
	values[entity] = read
	entered[id] = entity
	_in_view[id] = entity


func _leave(entity: ZonedEntity) -> void:
	_in_view.erase(entity.id)
	moved.erase(entity)
	values.erase(entity)
	if not entered.erase(entity.id):
		left[entity.id] = entity


## A mask of 0 forgets the whole section.
func _change(entity: ZonedEntity, section: Array[ZonedArchetype.ZonedField], mask: int) -> void:
	var read: Dictionary = values.get_or_add(entity, {})
	var unread := mask
	for field in section:
		if mask & field.group_bit:
			read[field.name] = field.codec.read(_cursor, tick)
			unread &= ~field.group_bit
		elif mask == 0:
			read[field.name] = null
			has_null_values = true
	if unread != 0:
		_cursor.fail("entity %d has no fields in one of the groups named" % entity.id)


func _read_position(segment: ZonedSegment) -> void:
	segment.start = tick
	segment.x = _read_coordinate(Vector3.AXIS_X)
	segment.y = _read_coordinate(Vector3.AXIS_Y)
	segment.z = _read_coordinate(Vector3.AXIS_Z)


func _read_segment(entity: ZonedEntity) -> void:
	var code := _cursor.varint()
	_read_flat_segment(entity, code >> 1)
	if code & 1:
		var layout := entity.layout
		entity.next_segment.y = _read_coordinate(Vector3.AXIS_Y)
		entity.next_segment.velocity_y = _cursor.signed(layout.speed_width) * layout.speed_step


## Most of a frame is these, so their four numbers are read without a call for each.
func _read_flat_segment(entity: ZonedEntity, age: int) -> void:
	var layout := entity.layout
	if not layout.has_motion:
		_cursor.fail("entity %d moves, but has no motion" % entity.id)
	elif age > tick:
		_cursor.fail("a segment starts before tick 0")
	var width := layout.speed_width
	var at := _cursor.claim(2 * (POSITION_WIDTH + width))
	if at < 0:
		return
	var bytes := _cursor.padded
	var sign_bit := 1 << (8 * width - 1)
	var code_x := bytes.decode_u32(at + 2 * POSITION_WIDTH)
	var code_z := bytes.decode_u32(at + 2 * POSITION_WIDTH + width)
	var segment := entity.next_segment
	segment.start = tick - age
	segment.x = _corner[0] + (bytes.decode_u32(at) & POSITION_MASK) * _step[0]
	segment.y = 0.0
	segment.z = _corner[2] + (bytes.decode_u32(at + POSITION_WIDTH) & POSITION_MASK) * _step[2]
	segment.velocity_x = ((code_x & (sign_bit - 1)) - (code_x & sign_bit)) * layout.speed_step
	segment.velocity_y = 0.0
	segment.velocity_z = ((code_z & (sign_bit - 1)) - (code_z & sign_bit)) * layout.speed_step
	moved[entity] = true


func _read_coordinate(axis: int) -> float:
	return _corner[axis] + _cursor.unsigned(POSITION_WIDTH) * _step[axis]


func _check_avatar() -> void:
	var avatar: ZonedEntity = _in_view.get(header.avatar_id)
	if avatar == null or avatar.archetype != "player":
		_cursor.fail("the avatar is not in view")
		return
	var read: Dictionary = values.get(avatar, {})
	for field in avatar.layout.owner_fields:
		if read.get(field.name, avatar.fields.get(field.name)) == null:
			_cursor.fail("the avatar lacks its field %s" % field.name)
