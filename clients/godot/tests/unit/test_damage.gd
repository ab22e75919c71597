extends "../support/test_case.gd"
## Whatever the server sends, the client plays on or ends with a reason. A script error would reach
## standard error, which fails the run.

const FakeGateway := preload("../support/fake_gateway.gd")
const Frames := preload("../support/frames.gd")

const WRONG_VALUES := [null, true, -1, 0, 1.5, 1e300, "", "list", "f32", [], [null], {}, {"x": 1}]
const MESSAGES: Array[Dictionary] = [
	{"welcome": {"login": "again"}},
	{"document": {"hash": "other", "json": "{}"}},
	{"reply": {"number": 1, "interacted": {"state": "open", "value": 1, "revision": "2"}}},
	{"reply": {"number": 1, "reset": 2, "refused": ""}},
	{"event": {"id": "bell", "placement": "mint"}},
	{"game": {"kind": "said", "payload": "aGk="}},
	{"items": {"changed": [{"id": "1", "data": "{}"}], "removed": ["2"], "isLast": true}},
	{"pong": {"number": 1}},
]

var _random := RandomNumberGenerator.new()
var _ended := 0


func _init() -> void:
	_random.seed = 7


func test_frames_with_wrong_bytes() -> void:
	var file := vectors("session")
	for _case in 600:
		var victim := _random.randi_range(0, len(file.frames) - 1)
		var gateway := FakeGateway.new(self)
		gateway.join(Frames.reset())
		gateway.say_document("schema-1", file.documents["schema-1"])
		gateway.client.walk(Vector2.ONE)
		for index in victim + 1:
			var bytes := str(file.frames[index].hex).hex_decode()
			gateway.deliver(_corrupt(bytes) if index == victim else bytes)
		_finish(gateway)
	check(_ended > 100 and _ended < 550, "some of both outcomes, not %d ended" % _ended)


func test_messages_of_the_wrong_shape() -> void:
	for message in MESSAGES:
		for variant: Variant in _variants(message, WRONG_VALUES):
			var gateway := FakeGateway.new(self)
			gateway.join()
			gateway.client.interact("mint")
			gateway.say(variant)
			_finish(gateway)
	check(_ended > 100, "many are refused")


func test_documents_of_the_wrong_shape() -> void:
	var documents := Frames.documents()
	var content: Dictionary = documents["content-1"]
	content.portals = [{"id": "a", "shape": {"type": "circle", "centre": [1, 1], "radius": 1}}]
	content.walls[0].shapes += [{"type": "triangle", "corners": [[17, 7], [17, 9], [18, 8]]}]
	for key: String in documents:
		for variant: Variant in _variants(documents[key], []):
			var gateway := FakeGateway.new(self)
			var reset := Frames.reset().object(1, "mint", Vector2(17.0, 8.0)).entity(2, Vector2.ONE)
			gateway.join(reset, documents.merged({key: variant}, true))
			gateway.client.walk(Vector2.RIGHT)
			_finish(gateway)
	check(_ended > 100, "many are refused")


func test_the_error_names_the_cause() -> void:
	var causes := {
		"{": "it is not JSON",
		"[]": "a message should be an object",
		'{"reply": {"number": 1.5}}': "number should be of type int",
		'{"game": {"payload": "a?=="}}': "a payload is not base64",
		'{"items": {"changed": [{"id": "1", "data": "{"}]}}': "it is not JSON",
		PackedByteArray([1, 1, 9]): "entity 9 is not in view",
	}
	for packet: Variant in causes:
		var gateway := FakeGateway.new(self)
		gateway.join()
		gateway.deliver(packet)
		check_equal(gateway.client.ending.reason, "protocol_error")
		check(gateway.client.ending.message.contains(causes[packet]), str(gateway.client.ending))


func _finish(gateway: FakeGateway) -> void:
	gateway.wait(300, 100)
	var client := gateway.client
	client.find_nearest_usable()
	for entity: ZonedEntity in client.entities.values():
		check(entity.position.is_finite(), "a finite position")
	if client.ending:
		check_equal(client.ending.reason, "protocol_error")
		_ended += 1
	gateway.free()


func _corrupt(bytes: PackedByteArray) -> PackedByteArray:
	for _change in _random.randi_range(1, 3):
		var byte: int = [0, 0x7F, 0x80, 0xFF, _random.randi() & 255][_random.randi_range(0, 4)]
		bytes[_random.randi_range(0, bytes.size() - 1)] = byte
	return bytes if _random.randf() < 0.9 else bytes.slice(0, -1)


## Copies of [param json] in which one value, at any depth, is replaced by each of [param wrong], or
## else by two at random.
func _variants(json: Variant, wrong: Array) -> Array:
	var variants := wrong.duplicate()
	while variants.size() < 2:
		variants.append(WRONG_VALUES[_random.randi_range(0, WRONG_VALUES.size() - 1)])
	if json is Dictionary or json is Array:
		for key: Variant in json if json is Dictionary else range(len(json)):
			for inner: Variant in _variants(json[key], wrong):
				@warning_ignore("unsafe_method_access")
				var copy: Variant = json.duplicate()
				copy[key] = inner
				variants.append(copy)
	return variants
