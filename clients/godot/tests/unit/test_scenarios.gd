extends "../support/test_case.gd"
## The sessions that all clients must play alike, as vectors/README.md describes them.

const FakeGateway := preload("../support/fake_gateway.gd")

const ACCEPT_MS := 3000
const TOLERANCE := 0.02

var _documents: Dictionary
var _gateway: FakeGateway
var _client: ZonedClient
var _heard: Array[String]
var _results: Dictionary
## How many sockets have been dealt with, and how many messages compared on the latest.
var _answered: int
var _compared: int
var _where: String


func test_scenarios() -> void:
	var file := vectors("scenarios")
	_documents = file.documents
	for scenario: Dictionary in file.scenarios:
		_begin(scenario.credential)
		for index in len(scenario.steps):
			var step: Dictionary = scenario.steps[index]
			_where = "Step %d of %s: %s" % [index, scenario.name, step]
			_take(step.keys()[0], step.values()[0])
			_client.poll()
		_gateway.free()


func _begin(credential: Dictionary) -> void:
	_gateway = FakeGateway.new(self)
	_client = _gateway.client
	_client.player_name = credential.get("name", "")
	_client.token = credential.get("token", "")
	_heard = []
	_results = {}
	_answered = 0
	_client.object_bound.connect(_hear_object.bind("bound"))
	_client.object_changed.connect(_hear_object.bind("changed"))
	_client.object_unbound.connect(
		func(object: ZonedObject) -> void: _heard.append("unbound " + object.placement)
	)
	_client.event_received.connect(
		(func(id: String) -> void: _heard.append("event " + id)).unbind(3)
	)
	_client.message_received.connect(
		func(kind: String, payload: PackedByteArray) -> void:
			_heard.append("message %s %s" % [kind, payload.get_string_from_utf8()])
	)
	_client.join()


func _hear_object(object: ZonedObject, what: String) -> void:
	_heard.append("%s %s %s" % [what, object.placement, object.state])


func _take(kind: String, value: Variant) -> void:
	match kind:
		"wait":
			_gateway.wait(value)
		"accept":
			_accept()
		"refuse":
			_refuse(value)
		"drop":
			_gateway.drop()
		"receive":
			_gateway.say(value)
		"frame":
			_gateway.deliver(str(value).hex_decode())
		"document":
			_gateway.say_document(value, _documents[value])
		"steer":
			_steer(value)
		"interact", "reset":
			_request(value)
		"send":
			_client.send_message(value.kind, str(value.text).to_utf8_buffer())
		"renew":
			_client.token = value
		"round_trip_ms":
			check(absf(_client.round_trip_ms - value) <= 1.0, _where)
		"now_ms":
			check(absf(_client.get_server_time_ms() - value) <= 1.0, _where)
		"predicted":
			_check_position(_client.avatar, value)
		"drawn":
			for id: String in value:
				_check_position(_client.entities.get(id.to_int()), value[id])
		"results":
			for call_name: String in value:
				check_equal(_results[call_name], value[call_name], _where)
		_:
			check_equal(_find_fact(kind), value, _where)


func _find_fact(kind: String) -> Variant:
	var fact: Variant = {}
	match kind:
		"sent":
			fact = _take_sent()
		"acked":
			fact = _gateway.socket.heard("ack")[-1].tick
		"status":
			fact = str(ZonedClient.Status.find_key(_client.status)).to_lower()
		"ending":
			fact = _client.ending.reason
		"heard":
			fact = _heard
			_heard = []
		"zone":
			fact = _client.zone.name
		"objects":
			for placement in _client.objects:
				fact[placement] = _client.objects[placement].state
		"inventory":
			for item in _client.inventory:
				fact[item] = String.num_uint64(_client.inventory[item])
		"items":
			for id in _client.items:
				fact[id] = {"kind": _client.items[id].kind, "data": _client.items[id].data}
		"has_all_items":
			fact = _client.has_all_items
		"corrected":
			fact = _client.avatar.fields.corrected
		_:
			check(false, "a known step. " + _where)
	return fact


func _accept() -> void:
	for _ms in ACCEPT_MS:
		if _gateway.sockets.size() == _answered:
			_gateway.wait(1)
	check(_gateway.sockets.size() > _answered, "a new connection. " + _where)
	_answered = _gateway.sockets.size()
	_compared = 0
	_gateway.accept()


func _refuse(duration_ms: int) -> void:
	for _ms in duration_ms:
		_gateway.wait(1)
		if _gateway.sockets.size() > _answered:
			_answered = _gateway.sockets.size()
			_gateway.drop()


func _steer(intent: Dictionary) -> void:
	if "direction" in intent:
		_client.walk(Vector2(intent.direction.x, intent.direction.z))
	elif "target" in intent:
		_client.walk_to(Vector2(intent.target.x, intent.target.z))
	elif "report" in intent:
		var report: Dictionary = intent.report
		_client.report_position(Vector3(report.x, report.y, report.z), report.get("yaw", NAN))
	else:
		_client.stop()


func _request(step: Dictionary) -> void:
	var results := _results
	results[step["call"]] = null
	var result: ZonedResult
	var shown: Dictionary
	if "placement" in step:
		result = await _client.interact(step.placement)
		shown = {"state": result.state, "value": result.value, "revision": str(result.revision)}
	else:
		result = await _client.reset_zone(step.get("zone", ""))
		shown = {"reset": result.reset_count}
	results[step["call"]] = {"error": result.error.reason} if result.error else shown


func _check_position(entity: ZonedEntity, expected: Variant) -> void:
	if check((entity == null) == (expected == null), _where) and entity:
		var point := Vector3(expected[0], expected[1], expected[2])
		check_near(entity.position, point, TOLERANCE, _where)


func _take_sent() -> Array:
	var all := []
	var last_steer := -1
	for message in _gateway.socket.sent:
		if "steer" in message:
			if message.steer.number == last_steer:
				continue
			last_steer = message.steer.number
		if "ping" not in message and "ack" not in message:
			all.append(_without_defaults(message))
	var news := all.slice(_compared)
	_compared = all.size()
	return news


func _without_defaults(message: Dictionary) -> Dictionary:
	var kept := {}
	for key: String in message:
		var value: Variant = message[key]
		if value is Dictionary:
			kept[key] = _without_defaults(value)
		elif value:
			kept[key] = value
		if key == "knownDocuments":
			var hashes: Array = value
			hashes.sort()
	return kept
