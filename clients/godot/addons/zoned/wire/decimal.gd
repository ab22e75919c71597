extends RefCounted
## Reads a JSON number exactly. Godot's own parser misses the nearest float for about one long
## number in ten, and a codec whose bounds are off by a bit decodes other values than the server's.

## Every float is 0 or infinite well within this power of ten.
const MAX_EXPONENT := 400
## Up to these, the digits and the power of ten are both exact floats, so one operation rounds once.
const EXACT_DIGITS := 15
const EXACT_EXPONENT := 22
const MAX_INT := "9223372036854775807"


## Returns an int for a whole number that is written as one and fits, and otherwise a float.
static func parse(text: String) -> Variant:
	var magnitude := text.trim_prefix("-")
	if text.is_valid_int() and magnitude.lpad(20, "0").length() == 20:
		if magnitude.lpad(20, "0") <= "0" + MAX_INT:
			return text.to_int()
	var parts := magnitude.to_lower().split("e")
	var fraction := parts[0].get_slice(".", 1) if parts[0].contains(".") else ""
	var digits := (parts[0].get_slice(".", 0) + fraction).lstrip("0")
	var written := int(clampf(parts[1].to_float(), -1e9, 1e9)) if parts.size() > 1 else 0
	var value := _scale(digits, written - fraction.length())
	return -value if text.begins_with("-") else value


static func _scale(digits: String, exponent: int) -> float:
	if digits.is_empty() or exponent + digits.length() < -MAX_EXPONENT:
		return 0.0
	if exponent + digits.length() > MAX_EXPONENT:
		return INF
	if digits.length() > EXACT_DIGITS or absi(exponent) > EXACT_EXPONENT:
		return _scale_long(digits + "0".repeat(maxi(exponent, 0)), maxi(-exponent, 0))
	var power := 1.0
	for _step in absi(exponent):
		power *= 10.0
	return digits.to_int() * power if exponent >= 0 else digits.to_int() / power


## Divides in base 256, with enough places after the point to fill a float.
static func _scale_long(digits: String, divisions: int) -> float:
	var places := (divisions >> 1) + 8
	var number := _to_bytes(digits)
	number.reverse()
	for _place in places:
		number.append(0)
	var is_inexact := false
	for _division in divisions:
		var rest := 0
		for index in number.size():
			rest = rest * 256 + number[index]
			@warning_ignore("integer_division")
			number[index] = rest / 10
			rest %= 10
		is_inexact = is_inexact or rest > 0

	var top := 0
	var exponent := -8 * places
	for byte in number:
		if top < 1 << 55:
			top = top * 256 + byte
		else:
			exponent += 8
			is_inexact = is_inexact or byte > 0
	# The lowest bit stands for all that was cut off, so that the conversion rounds the right way.
	# Two factors keep each power of two within range.
	var half := pow(2.0, exponent / 2.0)
	return float(top | int(is_inexact)) * half * half


## The least significant byte comes first.
static func _to_bytes(digits: String) -> PackedByteArray:
	var number := PackedByteArray()
	for digit in digits:
		var carry := digit.to_int()
		for index in number.size():
			carry += number[index] * 10
			number[index] = carry & 255
			carry >>= 8
		if carry > 0:
			number.append(carry)
	return number
