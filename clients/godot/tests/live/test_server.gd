extends "../support/test_case.gd"
## The client against a real server, with the smoke world and the tests' game.

const Server := preload("../support/server.gd")

var _server: Server
var _ann: ZonedClient


func _ready() -> void:
	_server = Server.new(self, "services/zoned/worlds/smoke")
	_ann = _server.add_client("ann")


func test_requests_and_refusals() -> void:
	check_equal(await _ann.join(), null)
	var result := await _ann.interact("cache")
	check_equal([result.error, result.state, result.revision], [null, "open", 1])
	check_equal([_ann.objects["cache"].state, _ann.inventory["gold"]], ["open", 10])
	check_equal((await _ann.interact("gate")).error.reason, "out_of_reach")
	check_equal((await _ann.reset_zone()).error.reason, "reset_refused")
	await until(func() -> bool: return _ann.round_trip_ms > 0.0, "a round trip")


func test_messages_and_the_games_fields() -> void:
	_ann = Server.new(self, "tests/fixtures/0.1.0/world").add_client("ann")
	await _ann.join()
	var payload := Crypto.new().generate_random_bytes(8192)
	_ann.send_message("echo", payload)
	check_equal(await _ann.message_received, ["echo", payload])
	_ann.send_message("summon")
	var wolf: ZonedEntity = await _ann.entity_entered
	while wolf.archetype != "wolf":
		wolf = await _ann.entity_entered
	check_equal([wolf.get_field("hp"), wolf.get_field("loyalty")], [30, 7])
	await until(func() -> bool: return wolf.position.x > 13.9, "the wolf walks")


func test_prediction_and_the_server_agree_at_a_wall() -> void:
	await _ann.join()
	_ann.walk(Vector2.RIGHT)
	await until(func() -> bool: return _ann.get_server_position(_ann.avatar).x > 19.0, "the wall")
	var expected := Vector3(19.1, 0.0, _ann.avatar.position.z)
	await until(func() -> bool: return _ann.avatar.position.distance_to(expected) < 0.02, "rest")


func test_unique_items() -> void:
	await _ann.join()
	var id: String = _server.admin(["give", "ann", "sword", '{"serial":9007199254740993}']).id
	await until(func() -> bool: return _ann.has_all_items and id in _ann.items, "the sword")
	check_equal([_ann.items[id].kind, _ann.items[id].data], ["sword", {"serial": 9007199254740993}])


func test_a_second_login_ends_the_first_for_good() -> void:
	await _ann.join()
	# The gateway's last message and its close then wait in the same read.
	_ann.set_process(false)
	var again := _server.add_client("ann")
	await again.join()
	await again.interact("cache")
	_ann.set_process(true)
	await until(func() -> bool: return _ann.status != ZonedClient.Status.PLAYING, "the end")
	check_equal(_ann.ending.reason, "taken_over")


func test_a_request_made_during_an_outage_runs_once() -> void:
	await _ann.join()
	_server.kill()
	var results: Array[ZonedResult] = []
	var ask := func() -> void: results.append(await _ann.interact("cache"))
	ask.call()
	check_equal(await _ann.status_changed, ZonedClient.Status.RESUMING)
	_server.start()
	await until(func() -> bool: return not results.is_empty(), "the answer")
	check_equal([results[0].error, results[0].state, _ann.inventory["gold"]], [null, "open", 10])


func test_others_see_a_player_come_and_leave() -> void:
	var bob := _server.add_client("bob")
	await _ann.join()
	await bob.join()
	var sees_ann := func() -> bool:
		return bob.entities.values().any(
			func(entity: ZonedEntity) -> bool: return entity.display_name == "ann"
		)
	await until(sees_ann, "bob sees ann")
	_ann.leave()
	_ann.queue_free()
	await until(func() -> bool: return not sees_ann.call(), "ann has gone")
