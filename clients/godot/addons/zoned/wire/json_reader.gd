extends RefCounted
## Parses JSON, and checks its shape. The first failure is kept in [member fault], and a default
## stands in for what was wrong, so the caller never meets a value of the wrong type.

const ZonedDecimal := preload("decimal.gd")
const TOKEN := r'"(?:[^"\\]++|\\.)*+"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?'
## Godot parses 1,024 levels, but a script's stack is no deeper than that.
const MAX_DEPTH := 256

static var _token := RegEx.create_from_string(TOKEN)

var fault := ""


func fail(why: String) -> void:
	if fault.is_empty():
		fault = why


## Godot's parser is fast, but makes every number a float, and may miss its last bit.
func parse(text: String) -> Variant:
	# A String cannot hold U+0000. Escaped backslashes are put out of the way first.
	if text.contains("\\u0000"):
		text = text.replace("\\\\", "\\u005c").replace("\\u0000", "\\ufffd")
	var json := JSON.new()
	if json.parse(text) != OK:
		fail("it is not JSON: %s" % json.get_error_message())
		return null
	return json.data


## Like [method parse], but whole numbers are ints and floats are exact.
func parse_exactly(text: String) -> Variant:
	# Numbers pass through Godot's parser as strings. A first letter tells the two apart.
	var pieces := PackedStringArray()
	var at := 0
	for found in _token.search_all(text):
		var token := found.get_string()
		pieces.append(text.substr(at, found.get_start() - at))
		pieces.append('"s' + token.substr(1) if token.begins_with('"') else '"n%s"' % token)
		at = found.get_end()
	pieces.append(text.substr(at))
	return _restore(parse("".join(pieces)), 0)


## Returns [param value] in the shape of [param template], which also gives the defaults for what
## is missing or null. A list's template holds that of its items. Unknown keys are dropped, and a
## null template takes anything. An int may be written as a float or a string, as in proto3 JSON.
func read(value: Variant, template: Variant, key: String) -> Variant:
	var type := typeof(template)
	if type == TYPE_NIL:
		return value
	if type == TYPE_INT and value != null:
		value = _to_int(value)
	elif type == TYPE_FLOAT and value is int:
		value = float(value)
	if value != null and typeof(value) != type:
		fail("%s should be of type %s" % [key, type_string(type)])
		value = null
	if type == TYPE_DICTIONARY:
		return _read_dictionary({} if value == null else value, template)
	if type == TYPE_ARRAY:
		var items := []
		for item: Variant in [] if value == null else value:
			items.append(read(item, template[0], key))
		return items
	return template if value == null else value


func _read_dictionary(value: Dictionary, template: Dictionary) -> Dictionary:
	var result := {}
	for key: String in template:
		result[key] = read(value.get(key), template[key], key)
	return result


## Returns the value as it is if it is no integer.
func _to_int(value: Variant) -> Variant:
	if value is float and value == floorf(value) and absf(value) < 9e18:
		return int(value)
	if value is String:
		var text: String = value
		if text.is_valid_int() and text.length() <= 20:
			# Digit by digit, so that an unsigned number of 64 bits keeps its bits.
			var number := 0
			for digit in text.lstrip("+-"):
				number = number * 10 + digit.to_int()
			return -number if text.begins_with("-") else number
	return value


func _restore(value: Variant, depth: int) -> Variant:
	if depth > MAX_DEPTH:
		fail("it is nested too deeply")
		return null
	if value is String:
		var text: String = value
		return ZonedDecimal.parse(text.substr(1)) if text.begins_with("n") else text.substr(1)
	if value is Array:
		var items := []
		for item: Variant in value:
			items.append(_restore(item, depth + 1))
		return items
	if value is Dictionary:
		var entries := {}
		for key: String in value:
			entries[key.substr(1)] = _restore(value[key], depth + 1)
		return entries
	return value
