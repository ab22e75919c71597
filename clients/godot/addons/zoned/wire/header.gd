extends RefCounted
## What a reset frame says, which holds until the next.

const ZonedArchetype := preload("archetype.gd")
const ZonedContent := preload("content.gd")
const ZonedCursor := preload("cursor.gd")
const ZonedHeader := preload("header.gd")
const ZonedJsonReader := preload("json_reader.gd")

const POSITION_CODES := 1 << 24

var zone := ZonedZone.new()
var archetypes: Array[ZonedArchetype] = []
var content: ZonedContent
var schema_hash: String
var content_hash: String
var avatar_id: int
## For each axis, a coordinate is its corner plus its code times its step.
var corner := PackedFloat64Array()
var step := PackedFloat64Array()


## A large map takes a while to read, so that of the [param last] header is used again if it can be.
func _init(cursor: ZonedCursor, documents: Dictionary[String, String], last: ZonedHeader) -> void:
	zone.tick_ms = cursor.varint()
	zone.name = cursor.text()
	schema_hash = cursor.text()
	content_hash = cursor.text()
	_read_bounds(cursor)
	avatar_id = cursor.varint(ZonedCursor.MAX_U32)
	if zone.tick_ms == 0:
		cursor.fail("a tick has no length")
	for document: String in [schema_hash, content_hash]:
		if document not in documents:
			cursor.fail("the document %s is unknown" % document)
	if not cursor.fault.is_empty():
		return

	var reader := ZonedJsonReader.new()
	var schema: Variant = reader.parse_exactly(documents[schema_hash])
	for json: Variant in reader.read(schema, {"archetypes": [null]}, "schema").archetypes:
		archetypes.append(ZonedArchetype.new(json, reader))
	if last and last.content_hash == content_hash:
		content = last.content
	else:
		content = ZonedContent.new(reader.parse(documents[content_hash]), reader)
	if not reader.fault.is_empty():
		cursor.fail("a document is damaged: %s" % reader.fault)
	zone.map = content.map
	zone.has_terrain = content.has_terrain
	zone.world_states = content.world_states
	zone.walls = content.walls
	zone.portals = content.portals


func _read_bounds(cursor: ZonedCursor) -> void:
	for axis in 3:
		corner.append(cursor.f32())
		zone.min_corner[axis] = corner[axis]
	for axis in 3:
		var end := cursor.f32()
		zone.max_corner[axis] = end
		step.append((end - corner[axis]) / POSITION_CODES)
		if not (step[axis] > 0.0 and is_finite(step[axis])):
			cursor.fail("the bounds are empty or endless")
