extends SceneTree
## A scriptable player like `zoned play`: it reads one command a line, and answers each with one
## line of JSON. Its arguments are a URL and a name.

const USAGE := "walk X Z, use PLACEMENT [VERB], look, reset, wait MS, send KIND [TEXT], messages"
## How near is there, and how much nearer counts as progress, in world units.
const ARRIVED := 0.005
const PROGRESS := 0.1
const STUCK_MS := 1000

var _client := ZonedClient.new()
var _messages: Array[Dictionary] = []


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	_client.url = arguments[0]
	_client.player_name = arguments[1]
	_client.message_received.connect(_keep_message)
	root.add_child(_client)
	var error := await _client.join()
	while error == null:
		var line := await _read_line()
		if line.is_empty():
			break
		if not line.strip_edges().is_empty():
			var answer := await _execute(line.strip_edges())
			print(JSON.stringify(answer, "", false, true))
			error = null if answer.ok else _client.ending
	await _client.leave()
	if error:
		printerr(error)
	quit(1 if error else 0)


## Returns a line with its end, or nothing at the end of input. The client is polled meanwhile.
func _read_line() -> String:
	var thread := Thread.new()
	thread.start(_block_for_line)
	while thread.is_alive():
		await process_frame
	return thread.wait_to_finish()


# Godot's own reader of lines returns the same for a blank line as for the end of input.
func _block_for_line() -> String:
	var line := PackedByteArray()
	while line.is_empty() or line[-1] != 10:
		var byte := OS.read_buffer_from_stdin(1)
		if byte.is_empty():
			break
		line.append_array(byte)
	return line.get_string_from_utf8()


func _execute(line: String) -> Dictionary:
	var words := Array(line.replace("\t", " ").split(" ", false))
	var answer := {"ok": true}
	var error: ZonedError = null
	match words:
		["walk", var x, var z] when str(x).is_valid_float() and str(z).is_valid_float():
			error = await _walk(Vector2(float(x), float(z)))
			answer.merge(_place())
		["use", _], ["use", _, _]:
			var result := await _client.interact(words[1], "".join(words.slice(2)))
			error = result.error
			answer.merge(_record(result))
		["reset"]:
			var result := await _client.reset_zone()
			error = result.error
			answer["reset"] = result.reset_count
		["wait", var ms] when str(ms).is_valid_int():
			await create_timer(int(ms) / 1000.0).timeout
		["send", var kind, ..]:
			var text := line.trim_prefix("send").strip_edges().trim_prefix(kind).strip_edges()
			error = _client.send_message(kind, text.to_utf8_buffer())
		["messages"]:
			error = _client.ending if _messages.is_empty() else null
			answer["messages"] = _messages
			_messages = []
		["look"]:
			error = await _wait_until(func() -> bool: return _client.has_all_items)
			answer.merge(_look())
		_:
			return {"ok": false, "reason": "bad_command", "message": "expected one of: " + USAGE}
	return {"ok": false, "reason": error.reason} if error else answer


## Walks until the player has arrived, is stuck or has changed zone.
func _walk(target: Vector2) -> ZonedError:
	var zone := _client.zone.name
	var least := INF
	var stuck_at_ms := 0
	while _client.ending == null and _client.zone.name == zone:
		var view := _client.zone
		await _wait_for_steer(_client.walk_to(target))
		var at := _client.get_server_position(_client.avatar)
		var distance := target.distance_to(Vector2(at.x, at.z))
		if distance <= ARRIVED and _client.avatar.velocity.is_zero_approx():
			break
		# A failover starts the view afresh, and must not look like being stuck.
		if distance < least - PROGRESS or _client.zone != view:
			least = distance
			stuck_at_ms = Time.get_ticks_msec() + STUCK_MS
		elif Time.get_ticks_msec() >= stuck_at_ms:
			break
	return await _wait_for_steer(_client.stop())


func _wait_for_steer(number: int) -> ZonedError:
	return await _wait_until(func() -> bool: return _client.avatar.fields.steered == number)


func _wait_until(condition: Callable) -> ZonedError:
	while _client.ending == null:
		if _client.status == ZonedClient.Status.PLAYING and condition.call():
			break
		await _client.polled
	return _client.ending


func _look() -> Dictionary:
	var items := []
	var ids := _client.items.keys()
	ids.sort()
	for id: String in ids:
		items.append({"id": id, "kind": _client.items[id].kind, "data": _client.items[id].data})
	var objects := {}
	for placement in _client.objects:
		objects[placement] = _record(_client.objects[placement])
	var players := []
	for entity: ZonedEntity in _client.entities.values():
		if entity.archetype == "player" and not entity.is_avatar:
			players.append(entity.get_field("name"))
	players.sort()
	return _place().merged(
		{"inventory": _client.inventory, "items": items, "objects": objects, "players": players}
	)


func _place() -> Dictionary:
	var at := _client.get_server_position(_client.avatar)
	var round_off := func(value: float) -> float: return roundf(value * 1000.0) / 1000.0
	return {"zone": _client.zone.name, "at": [at.x, at.y, at.z].map(round_off)}


## Takes a [ZonedResult] or a [ZonedObject].
func _record(of: Object) -> Dictionary:
	return {"state": of.get("state"), "value": of.get("value"), "revision": of.get("revision")}


func _keep_message(kind: String, payload: PackedByteArray) -> void:
	_messages.append({"kind": kind, "text": payload.get_string_from_utf8()})
