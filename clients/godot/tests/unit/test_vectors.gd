extends "../support/test_case.gd"
## The repository's vectors decode to the same bits as in the other clients.

const Codec := preload("res://addons/zoned/wire/codec.gd")
const Cursor := preload("res://addons/zoned/wire/cursor.gd")
const Frame := preload("res://addons/zoned/wire/frame.gd")
const Path := preload("res://addons/zoned/view/path.gd")
const Replica := preload("res://addons/zoned/view/replica.gd")

const SPECIAL_FLOATS := {"NaN": NAN, "Infinity": INF, "-Infinity": -INF}


func test_codecs_decode_to_the_same_bits() -> void:
	var file := vectors("codecs")
	for case: Dictionary in file["values"]:
		var cursor := Cursor.new(str(case.hex).hex_decode())
		var value: Variant = Codec.new(case.codec, JsonReader.new()).read(cursor, file.tick)
		check_equal([cursor.fault, cursor.remaining], ["", 0], str(case))
		_check_value(value, case.decodes, case.codec)


func test_codecs_refuse_invalid_bytes() -> void:
	for case: Dictionary in vectors("codecs").invalid:
		var cursor := Cursor.new(str(case.hex).hex_decode())
		Codec.new(case.codec, JsonReader.new()).read(cursor, 0)
		check(not cursor.fault.is_empty(), "a fault in %s" % case)


func test_each_frame_leaves_its_view() -> void:
	var file := vectors("session")
	var replica := Replica.new()
	for case: Dictionary in file.frames:
		var frame := _read(file, replica, case.hex)
		check_equal(frame.fault, "", case.about)
		replica.apply(frame)
		_check_view(file, replica, case.view)


func test_a_damaged_frame_changes_nothing() -> void:
	var file := vectors("session")
	var replica := Replica.new()
	replica.apply(_read(file, replica, file.frames[0].hex))
	for case: Dictionary in file.damaged:
		check(not _read(file, replica, case.hex).fault.is_empty(), "a fault when " + case.about)
		_check_view(file, replica, file.frames[0].view)


func test_paths() -> void:
	var file := vectors("paths")
	for case: Dictionary in file.cases:
		var path := Path.new(file.path, case.path_mode, file.path_speed)
		var expected := Vector3(case.at[0], case.at[1], case.at[2])
		check_equal(path.position(case.stamp_ms, case.now_ms), expected, str(case))


func _read(file: Dictionary, replica: Replica, hex: String) -> Frame:
	var documents: Dictionary[String, String] = {}
	for key: String in file.documents:
		documents[key] = JSON.stringify(file.documents[key], "", false, true)
	return Frame.new(hex.hex_decode(), replica.frame, replica.entities, documents)


func _check_view(file: Dictionary, replica: Replica, view: Dictionary) -> void:
	check_equal([replica.frame.tick, replica.frame.time_ms], [view.tick, view.time_ms])
	check_equal(replica.entities.size(), len(view.entities))
	for id: String in view.entities:
		var expected: Dictionary = view.entities[id]
		var entity := replica.entities[id.to_int()]
		var segment := entity.segment
		check_equal([entity.archetype, segment.start], [expected.archetype, expected.start])
		_check_value([segment.x, segment.y, segment.z], expected.origin, {"type": "vec3"})
		var velocity := [segment.velocity_x, segment.velocity_y, segment.velocity_z]
		_check_value(velocity, expected.velocity, {"type": "vec3"})
		check_equal(entity.fields.size(), len(expected.fields))
		for archetype: Dictionary in file.documents["schema-1"].archetypes:
			for field: Dictionary in archetype.fields:
				if archetype.name == entity.archetype and field.name in expected.fields:
					_check_value(
						entity.fields[field.name], expected.fields[field.name], field.codec
					)


func _check_value(found: Variant, expected: Variant, codec: Dictionary) -> void:
	if expected is Array:
		check_equal(len(found), len(expected), str(codec))
		for index in len(expected):
			_check_value(found[index], expected[index], codec.get("of", codec))
	elif found is float:
		var number: float = SPECIAL_FLOATS.get(expected, expected)
		check_equal(_bits(found), _bits(number), "%s in %s" % [expected, codec])
	elif found is PackedByteArray:
		check_equal(found, str(expected).hex_decode())
	elif codec.type == "var_uint64":
		check_equal(String.num_uint64(found), expected)
	elif codec.type == "var_int64":
		check_equal(str(found), expected)
	else:
		check_equal(found, ZonedEntity.NONE if expected == null else expected, str(codec))


func _bits(number: float) -> String:
	return "NaN" if is_nan(number) else PackedFloat64Array([number]).to_byte_array().hex_encode()
