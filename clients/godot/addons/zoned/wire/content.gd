extends RefCounted
## A map's content document.

const ZonedJsonReader := preload("json_reader.gd")

const TEMPLATE := {
	"map": "",
	"has_terrain": false,
	"world_states": [""],
	"walls": [{"layer": 0, "world_states": 0, "heights": [NAN], "shapes": [null]}],
	"portals": [{"id": "", "world_states": 0, "heights": [NAN], "shape": null}],
	"definitions": null,
}
const DEFINITION := {
	"label": "",
	"kind": "",
	"reach": INF,
	"initial_state": "",
	"initial_value": 0,
	"states": null,
}
const STATE := {
	"visual_variant": "",
	"prompt": "",
	"verbs": [""],
	"solid": false,
	"interactable": false,
	"present": true,
}

var map: String
var has_terrain: bool
var world_states: PackedStringArray
var walls: Array[ZonedShape] = []
var portals: Dictionary[String, ZonedShape] = {}
## Each has the keys of [constant DEFINITION], and each of its states those of [constant STATE].
var definitions: Dictionary[String, Dictionary] = {}

var _reader: ZonedJsonReader


func _init(json: Variant, reader: ZonedJsonReader) -> void:
	_reader = reader
	var keys: Dictionary = reader.read(json, TEMPLATE, "content")
	map = keys.map
	has_terrain = keys.has_terrain
	world_states = keys.world_states
	for wall: Dictionary in keys.walls:
		for outline: Variant in wall.shapes:
			var shape := _read_shape(outline, wall)
			if shape:
				walls.append(shape)
	for portal: Dictionary in keys.portals:
		var shape := _read_shape(portal.shape, portal)
		if shape:
			portals[portal.id] = shape
	definitions = _read_table(keys.definitions, DEFINITION, "definitions")
	for definition: Dictionary in definitions.values():
		definition.states = _read_table(definition.states, STATE, "states")


func _read_table(
	json: Variant, template: Dictionary, key: String
) -> Dictionary[String, Dictionary]:
	var table: Dictionary[String, Dictionary] = {}
	if json is Dictionary:
		for name: String in json:
			table[name] = _reader.read(json[name], template, name)
	elif json != null:
		_reader.fail("%s should be an object" % key)
	return table


## Returns null for a later server's kind of shape, which then goes unpredicted.
func _read_shape(json: Variant, owner: Dictionary) -> ZonedShape:
	var keys: Dictionary = json if json is Dictionary else {}
	var shape: ZonedShape = null
	match keys.get("type"):
		"circle":
			var radius: float = _reader.read(keys.get("radius"), 0.0, "radius")
			shape = ZonedShape.circle(_point(keys.get("centre")), radius)
		"box":
			var low := _point(keys.get("min"))
			var high := _point(keys.get("max"))
			shape = ZonedShape.box((low + high) / 2.0, (high - low) / 2.0, Vector2.RIGHT)
		"rotated_box":
			var half := _point(keys.get("half"))
			shape = ZonedShape.box(_point(keys.get("centre")), half, _point(keys.get("axis")))
		"triangle":
			var corners: Array = _reader.read(keys.get("corners"), [null], "corners")
			corners.resize(3)
			shape = ZonedShape.triangle(_point(corners[0]), _point(corners[1]), _point(corners[2]))
		null:
			_reader.fail("a shape has no type")
	if shape:
		shape.layer = owner.get("layer", 0)
		shape.world_states = owner.world_states
		shape.set_heights(owner.heights)
	return shape


func _point(json: Variant) -> Vector2:
	var pair: Array = json if json is Array else []
	if pair.size() == 2 and pair[0] is float and pair[1] is float:
		var point := Vector2(pair[0], pair[1])
		if point.is_finite():
			return point
	_reader.fail("a point should be two finite numbers")
	return Vector2.ZERO
