extends RefCounted
## Reads the protocol's primitives. GDScript has no exceptions, so the first failure is kept in
## [member fault], and every later read gives zero or nothing.

const MAX_U32 := 0xFFFFFFFF
## Ticks and times are mixed with floats, which are exact up to here.
const MAX_EXACT := (1 << 53) - 1
## With this after the bytes, a number of any width can be read as 32 bits and masked.
const PADDING: PackedByteArray = [0, 0, 0, 0]
const CUT_SHORT := "the bytes are cut short"

var fault := ""
var remaining: int
var padded: PackedByteArray

var _size: int


func _init(bytes: PackedByteArray) -> void:
	_size = bytes.size()
	remaining = _size
	padded = bytes + PADDING


func fail(why: String) -> void:
	if fault.is_empty():
		fault = why
	remaining = 0


## Passes over some bytes, and returns where in [member padded] they start, or -1.
func claim(length: int) -> int:
	if remaining < length:
		fail(CUT_SHORT)
		return -1
	remaining -= length
	return _size - remaining - length


## Reads a number of 1 to 4 bytes.
func unsigned(width: int) -> int:
	if remaining < width:
		fail(CUT_SHORT)
		return 0
	var code := padded.decode_u32(_size - remaining)
	remaining -= width
	return code & ((1 << (8 * width)) - 1)


func signed(width: int) -> int:
	if remaining < width:
		fail(CUT_SHORT)
		return 0
	var code := padded.decode_u32(_size - remaining)
	var sign_bit := 1 << (8 * width - 1)
	remaining -= width
	return (code & (sign_bit - 1)) - (code & sign_bit)


func f16() -> float:
	return padded.decode_half(maxi(claim(2), 0))


func f32() -> float:
	return padded.decode_float(maxi(claim(4), 0))


func varint(limit: int = MAX_EXACT) -> int:
	var value := padded[_size - remaining]
	if value < 128 and remaining > 0:
		remaining -= 1
	elif remaining > 1 and padded[_size - remaining + 1] < 128:
		# Two bytes are the usual length of an entity's number.
		value += (padded[_size - remaining + 1] - 1) * 128
		remaining -= 2
	else:
		value = varint64()
	if value < 0 or value > limit:
		fail("a number is over %d" % limit)
		return 0
	return value


## A value of 2^63 or more comes out negative, with the same bits.
func varint64() -> int:
	var value := 0
	var shift := 0
	while remaining > 0:
		var byte := padded[_size - remaining]
		remaining -= 1
		if shift == 63 and byte > 1:
			fail("a number is over 64 bits")
			return 0
		value |= (byte & 127) << shift
		if byte < 128:
			return value
		shift += 7
	fail(CUT_SHORT)
	return 0


func take(length: int) -> PackedByteArray:
	var at := claim(length)
	return padded.slice(at, at + length) if at >= 0 else PackedByteArray()


## A String cannot hold U+0000, so that becomes U+FFFD.
func text(max_bytes: int = MAX_U32) -> String:
	var bytes := take(varint(max_bytes))
	for byte in bytes:
		if byte == 0 or byte > 127:
			return _decode_utf8(bytes)
	return bytes.get_string_from_ascii()


# Godot's own decoder drops a byte order mark, stops at a zero and prints an error for bad bytes.
func _decode_utf8(bytes: PackedByteArray) -> String:
	var decoded := ""
	var at := 0
	while at < bytes.size():
		var lead := bytes[at]
		var extra := int(lead >= 0xC0) + int(lead >= 0xE0) + int(lead >= 0xF0)
		var is_valid := (lead < 0x80 or extra > 0) and lead < 0xF8 and at + extra < bytes.size()
		var code := lead & (0x3F >> extra) if extra > 0 else lead
		for byte in bytes.slice(at + 1, at + 1 + extra):
			is_valid = is_valid and byte & 0xC0 == 0x80
			code = (code << 6) | (byte & 0x3F)
		var least: int = [0, 0x80, 0x800, 0x10000][extra]
		if not is_valid or code < least or code > 0x10FFFF or (code >= 0xD800 and code <= 0xDFFF):
			fail("a text is not UTF-8")
			return ""
		decoded += char(code if code > 0 else 0xFFFD)
		at += 1 + extra
	return decoded
