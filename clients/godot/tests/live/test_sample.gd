extends "../support/test_case.gd"
## Plays the sample by its keys and mouse, against `zoned dev`.

const Controls := preload("../support/controls.gd")
const Server := preload("../support/server.gd")

const MAIN := preload("res://sample/main.tscn")

var _main := MAIN.instantiate()
var _client: ZonedClient = _main.get_node("Client")
var _spawner: ZonedSpawner3D = _main.get_node("Spawner")


func test_a_chest_a_portal_and_a_lost_server() -> void:
	var server := Server.new(self)
	get_window().size = Vector2i(1100, 620)
	_client.url = server.url
	add_child(_main)
	await _until_shown("Status", "Town")

	await _walk_to(Vector3(21.5, 0.0, 18.0))
	await _until_shown("Prompt", "Traveller's Cache: Open")
	Controls.tap(KEY_E)
	await _until_shown("News", "Traveller's Cache: open")
	await _until_shown("Bag", "Gold × 10")

	Controls.set_key(KEY_S, true)
	await until(func() -> bool: return _avatar_position().z > 21.0, "the avatar walks south")
	Controls.set_key(KEY_S, false)
	await _walk_to(Vector3(24.75, 0.0, 22.5))
	Controls.click(get_viewport(), Vector3(28.7, 0.0, 22.5))
	await _until_shown("Status", "Crypt")
	check(_spawner.find_node(_client.objects["crate_1"].entity) != null, "a crate is shown")
	check_equal(_spawner.get_child_count(), _main.get_node("Hud/Map/Spawner").get_child_count())
	var inventory := _client.inventory

	server.kill()
	await _until_shown("Status", "Reconnecting")
	server.start()
	await until(func() -> bool: return _client.status == ZonedClient.Status.PLAYING, "a resume")
	check_equal(_client.inventory, inventory)
	await _walk_to(_avatar_position() + Vector3.RIGHT)


func _avatar_position() -> Vector3:
	return _spawner.find_node(_client.avatar).global_position


func _walk_to(point: Vector3) -> void:
	# The sample reads its keys and moves its camera first.
	await get_tree().process_frame
	Controls.click(get_viewport(), point)
	var has_arrived := func() -> bool:
		var on_server := _client.get_server_position(_client.avatar)
		return _avatar_position().distance_to(point) < 0.3 and on_server.distance_to(point) < 0.3
	await until(has_arrived, "the avatar is at %s" % point)


func _until_shown(label_name: String, text: String) -> void:
	var label: Label = _main.get_node("%" + label_name)
	await until(
		func() -> bool: return label.text.contains(text), "%s shows %s" % [label_name, text]
	)
