extends "../support/test_case.gd"
## Numbers and text come through exactly, where Godot's own parsers would change them.

const Cursor := preload("res://addons/zoned/wire/cursor.gd")

## The IEEE 754 bytes of numbers, least significant first.
const FLOATS := {
	"22.052962389267467": "61d271f18e0d3640",
	"0.10000000149011612": "000000a09999b93f",
	"9007199254740993.0": "0000000000004043",
	"9007199254740993.0000001": "0100000000004043",
	"1e23": "f64ae1c7022db544",
	"-0.0": "0000000000000080",
	"1.7976931348623157E+308": "ffffffffffffef7f",
	"5e-324": "0100000000000000",
	"18446744073709551615": "000000000000f043",
	"1e99999": "000000000000f07f",
}


func test_floats_are_the_nearest() -> void:
	for text: String in FLOATS:
		var number: float = JsonReader.new().parse_exactly(text)
		check_equal(PackedFloat64Array([number]).to_byte_array().hex_encode(), FLOATS[text], text)


func test_any_float_survives_being_written_and_read() -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	for _case in 1000:
		var number := (
			random.randi() / float(random.randi() + 1) * 10.0 ** random.randi_range(-30, 30)
		)
		var text := JSON.stringify(number, "", false, true)
		check_equal(JsonReader.new().parse_exactly(text), number, text)


func test_whole_numbers_are_ints() -> void:
	var text := r'{"id": 9007199254740993, "n\"1": ["2", -3, 4.0, "\\u0000\u0000"]}'
	var parsed: Dictionary = JsonReader.new().parse_exactly(text)
	check(parsed == {"id": 9007199254740993, 'n"1': ["2", -3, 4.0, "\\u0000\ufffd"]}, str(parsed))


func test_text_is_strict_utf8() -> void:
	check_equal(Cursor.new("0861f09f9880e282ac".hex_decode()).text(), "a😀€")
	check_equal(Cursor.new("03610062".hex_decode()).text(), "a\ufffdb")
	for hex: String in ["0180", "01c3", "02c080", "02c341", "03eda080", "04f4908080"]:
		var cursor := Cursor.new(hex.hex_decode())
		cursor.text()
		check_equal(cursor.fault, "a text is not UTF-8", hex)
