extends RefCounted
## The protocol's JSON messages: what may come, and what may be sent.

const ZonedJsonReader := preload("../wire/json_reader.gd")

const PROTOCOL_VERSION := 1
const MAX_NAME_BYTES := 128
const MAX_PAYLOAD_BYTES := 8192
const TEMPLATES: Dictionary[String, Dictionary] = {
	"welcome": {"login": ""},
	"document": {"hash": "", "json": ""},
	"reply": {"number": 0, "refused": "", "interacted": null, "reset": -1},
	"event": {"id": "", "placement": "", "player": "", "reason": ""},
	"game": {"kind": "", "payload": ""},
	"items":
	{
		"isFirst": false,
		"changed": [{"id": "", "kind": "", "data": ""}],
		"removed": [""],
		"isLast": false,
	},
	"pong": {"number": 0},
	"paused": {},
	"closed": {"reason": "", "message": ""},
}
const INTERACTED := {"state": "", "value": 0, "revision": 0}

static var _base64 := RegEx.create_from_string(r"\A[A-Za-z0-9+/]*+={0,2}\z")
static var _control := RegEx.create_from_string(r"[\x01-\x1f]")


## Returns the message under its kind, with every key of its template, or nothing for one of an
## unknown kind. If it is damaged, [param reader] has the fault.
static func parse(text: String, reader: ZonedJsonReader) -> Dictionary:
	var json: Variant = reader.parse(text)
	if json is not Dictionary:
		reader.fail("a message should be an object")
		return {}
	for kind: String in json:
		if kind == "patch" and json[kind] != null:
			return {kind: _from_base64(json[kind], "a patch", reader)}
		if kind in TEMPLATES and json[kind] != null:
			var body: Dictionary = reader.read(json[kind], TEMPLATES[kind], kind)
			_read_inner(kind, body, reader)
			return {kind: body}
	return {}


static func hello(token: String, name: String, login: String, documents: Array) -> Dictionary:
	var keys := {
		"protocolVersion": PROTOCOL_VERSION,
		"resumeLogin": login,
		"knownDocuments": documents,
		"wantsItems": true,
		"wantsPatches": true,
	}
	if token.is_empty():
		keys["name"] = name
	else:
		keys["token"] = token.strip_edges()
	return {"hello": keys}


## A gateway closes the session over a bad message, so this fails the one call instead.
static func check(names: PackedStringArray, payload: PackedByteArray) -> ZonedError:
	for name in names:
		# Godot writes some control characters into JSON in ways that are not JSON.
		if name.to_utf8_buffer().size() > MAX_NAME_BYTES or _control.search(name):
			var rule := "a name has at most %d bytes and no control character" % MAX_NAME_BYTES
			return ZonedError.new("invalid_name", rule)
	if payload.size() > MAX_PAYLOAD_BYTES:
		var rule := "a payload has at most %d bytes" % MAX_PAYLOAD_BYTES
		return ZonedError.new("payload_too_large", rule)
	return null


static func to_base64(payload: PackedByteArray) -> String:
	return "" if payload.is_empty() else Marshalls.raw_to_base64(payload)


static func _from_base64(text: Variant, what: String, reader: ZonedJsonReader) -> PackedByteArray:
	if text is not String or len(text) % 4 != 0 or _base64.search(text) == null:
		reader.fail("%s is not base64" % what)
		return PackedByteArray()
	return Marshalls.base64_to_raw(text)


static func _read_inner(kind: String, body: Dictionary, reader: ZonedJsonReader) -> void:
	if kind == "reply" and body.interacted != null:
		body.interacted = reader.read(body.interacted, INTERACTED, "interacted")
	elif kind == "game":
		body.payload = _from_base64(body.payload, "a payload", reader)
	elif kind == "items":
		for item: Dictionary in body.changed:
			if item.id == "":
				reader.fail("an item has no id")
			elif item.data != "":
				reader.parse(item.data)
