extends Node
## The base of every test script. Each test gets a new node, which is freed with its children.

const JsonReader := preload("res://addons/zoned/wire/json_reader.gd")

const WAIT_MS := 20_000

var checks := 0
var has_failed := false
var is_finished := false


static func repository_path(path: String) -> String:
	return ProjectSettings.globalize_path("res://").path_join("../..").path_join(path)


## Reads a file of the repository's vectors, with exact numbers.
static func vectors(file: String) -> Dictionary:
	var text := FileAccess.get_file_as_string(repository_path("vectors/%s.json" % file))
	return JsonReader.new().parse_exactly(text)


func run(method: String) -> void:
	await call(method)
	is_finished = true


func check(condition: bool, what: String = "") -> bool:
	checks += 1
	if not condition:
		has_failed = true
		push_error("Expected: %s" % what)
	return condition


## An int equals the float of the same value, and a packed array the plain one.
func check_equal(found: Variant, expected: Variant, what: String = "") -> bool:
	var are_equal := _are_equal(found, expected)
	return check(are_equal, "" if are_equal else "%s, not %s. %s" % [expected, found, what])


func check_near(found: Vector3, expected: Vector3, tolerance: float, what: String = "") -> bool:
	return check(
		found.distance_to(expected) <= tolerance, "%s, not %s. %s" % [expected, found, what]
	)


## Lets frames pass until the condition holds.
func until(condition: Callable, what: String = "") -> void:
	var deadline_ms := Time.get_ticks_msec() + WAIT_MS
	while not condition.call():
		if Time.get_ticks_msec() > deadline_ms:
			check(false, "%s, within %d ms" % [what, WAIT_MS])
			return
		await get_tree().process_frame
	checks += 1


func _are_equal(a: Variant, b: Variant) -> bool:
	if a is Dictionary and b is Dictionary:
		var are_alike := len(a) == len(b)
		for key: Variant in a:
			are_alike = are_alike and key in b and _are_equal(a[key], b[key])
		return are_alike
	if typeof(a) >= TYPE_ARRAY and typeof(b) >= TYPE_ARRAY:
		var are_alike := len(a) == len(b)
		for index in len(a):
			are_alike = are_alike and _are_equal(a[index], b[index])
		return are_alike
	var are_numbers := (a is int or a is float) and (b is int or b is float)
	return (are_numbers or typeof(a) == typeof(b)) and a == b
