extends "../support/test_case.gd"
## What the scenarios leave out: the client's own interface, and Godot's realities.

const FakeGateway := preload("../support/fake_gateway.gd")
const Frames := preload("../support/frames.gd")

const NEAR := Vector2(17.0, 8.0)

var _gateway: FakeGateway
var _client: ZonedClient
var _log := []


func _ready() -> void:
	_gateway = FakeGateway.new(self)
	_client = _gateway.client


func test_objects_have_properties_and_the_games_fields() -> void:
	var reset := Frames.reset().object(1, "mint", NEAR, "herb", '{"dose": 3}')
	_gateway.join(reset.object(2, "thing", Vector2(16.5, 8.0), "unheard_of"))
	var mint := _client.objects["mint"]
	check(mint.properties == {"dose": 3}, str(mint.properties))
	check_equal([mint.label, mint.prompt, mint.verbs, mint.reach], ["Herb", "Pick", ["use"], 2])
	check_equal([_client.objects.size(), _client.count_resolved()], [2, 1])
	check_equal(_client.objects["thing"].properties, {})
	check_equal([_client.find_nearest_usable(), _client.find_object(mint.entity)], [mint, mint])
	check_equal(mint.distance_to(_client.avatar.position), 0.5)
	check_equal(mint.entity.get_enum_name("path_mode"), "once")

	mint.entity.changed.connect(_note)
	_gateway.deliver(Frames.next().raw([10, 1, 99]).bytes)
	check_equal([_log, mint.entity.get_field("heat")], [[["heat"]], 99])


func test_a_state_that_the_content_lacks_looks_like_the_first() -> void:
	_gateway.join(Frames.reset().object(1, "mint", NEAR))
	_gateway.deliver(Frames.next().object_state(1, "wilted", 1).bytes)
	var mint := _client.objects["mint"]
	check_equal([mint.state, mint.previous_state], ["wilted", "available"])
	check_equal([mint.visual_variant, mint.verbs, mint.is_interactable], ["leafy", [], false])


func test_a_solid_object_stops_the_predicted_avatar() -> void:
	var documents := Frames.documents()
	documents["content-1"].definitions.herb.states.available.solid = true
	_gateway.join(Frames.reset().object(1, "mint", Vector2(18.0, 8.0)), documents)
	_client.walk(Vector2.RIGHT)
	_gateway.wait(1000, 20)
	check_near(_client.avatar.position, Vector3(17.1, 0.0, 8.0), 0.01)
	check_near(_client.get_server_position(_client.avatar), Vector3(16.0, 0.0, 8.0), 0.0)


func test_shapes_push_out_the_nearest_way() -> void:
	var box := ZonedShape.box(Vector2.ZERO, Vector2(2.0, 1.0), Vector2(0.6, 0.8))
	check_near(box.separation(Vector2(1.8, 2.4)), Vector3(0.6, 0.8, 1.0), 1e-5)
	check_near(box.separation(Vector2(-0.4, 0.3)), Vector3(-0.8, 0.6, -0.5), 1e-5)
	for side: float in [1.0, -1.0]:
		var triangle := ZonedShape.triangle(
			Vector2.ZERO, Vector2(4.0, 0.0), Vector2(0.0, 4.0 * side)
		)
		check_near(triangle.separation(Vector2(1.0, 0.5 * side)), Vector3(0.0, -side, -0.5), 1e-5)
		check_near(
			triangle.separation(Vector2(7.0, -4.0 * side)), Vector3(0.6, -0.8 * side, 5), 1e-5
		)


func test_a_correction_comes_with_its_tag() -> void:
	_gateway.join()
	_client.corrected.connect(func(at: Vector3, tag: String) -> void: _note([at, tag]))
	_client.report_position(Vector3(40.0, 0.0, 8.0))
	_gateway.deliver(Frames.next().turn(0, NEAR, Vector2.ZERO).correct(1, "too_fast").bytes)
	check_equal(_log, [[Vector3(17.0, 0.0, 8.0), "too_fast"]])


func test_fields_as_godots_types() -> void:
	var entity := ZonedEntity.new()
	entity.fields = {"name": "ann", "aim": PackedFloat64Array([1.0, 2.0, 3.0])}
	check_equal(entity.get_vector3("aim"), Vector3(1.0, 2.0, 3.0))
	check_equal(entity.get_quaternion("absent"), Quaternion.IDENTITY)
	check_equal(entity.display_name, "ann")
	entity.fields["zoned.display_name"] = "Ann the Bold"
	check_equal(entity.display_name, "Ann the Bold")


func test_misuse_fails_the_one_call() -> void:
	check_equal((await _client.interact("mint")).error.reason, "not_joined")
	_gateway.join()
	check_equal((await _client.join()).reason, "already_joined")
	check_equal((await _client.interact("a\u0001")).error.reason, "invalid_name")
	check_equal(_client.send_message("é".repeat(65)).reason, "invalid_name")
	check_equal(
		_client.send_message("a", "x".repeat(8193).to_utf8_buffer()).reason, "payload_too_large"
	)
	_gateway.say({"paused": {}})
	for _held in 64:
		check_equal(_client.send_message("wave"), null)
	check_equal(_client.send_message("wave").reason, "rate_limited")
	check_equal(_gateway.socket.heard("request") + _gateway.socket.heard("game"), [])


func test_a_game_that_always_joins_again_does_not_hang_on_a_bad_url() -> void:
	_client.url = "127.0.0.1:7700"
	_client.ended.connect(_client.join.unbind(1))
	check_equal((await _client.join()).reason, "invalid_url")
	await _client.polled
	check_equal([_client.status, _gateway.sockets], [ZonedClient.Status.CONNECTING, []])


func test_gateways_are_tried_in_turn() -> void:
	_client.url = " http://a.test:1, HTTPS://[::1]/play?x=1,2#top "
	_client.join()
	_gateway.drop()
	check_equal(_gateway.sockets[0].url, "ws://a.test:1/")
	check_equal(_gateway.sockets[1].url, "wss://[::1]/play?x=1,2")
	_gateway.drop()
	check_equal(_client.ending.reason, "disconnected")


func test_a_last_message_counts_before_the_close() -> void:
	_gateway.join()
	_gateway.socket.incoming.append('{"closed": {"reason": "kicked"}}')
	_gateway.drop()
	check_equal(_client.ending.reason, "kicked")


func test_time_in_a_hidden_tab_is_neither_silence_nor_a_round_trip_nor_an_outage() -> void:
	_gateway.join()
	_gateway.now_ms += 600_000.0
	_client.poll()
	check_equal(_client.status, ZonedClient.Status.PLAYING)
	_gateway.now_ms += 5000.0
	_gateway.say({"pong": {"number": _gateway.socket.heard("ping")[-1].number}})
	check_equal(_client.round_trip_ms, 0.0)
	_gateway.drop()
	_gateway.now_ms += 600_000.0
	_client.poll()
	_gateway.drop()
	check_equal([_client.status, _gateway.sockets.size()], [ZonedClient.Status.RESUMING, 2])


func test_a_hello_that_a_hidden_tab_kept_back_goes_out_on_a_new_connection() -> void:
	_gateway.join()
	_gateway.drop()
	_gateway.wait(200)
	var neglected := _gateway.socket
	neglected.incoming.append('{"closed": {"reason": "bad_message", "message": "no hello came"}}')
	neglected.state = ZonedSocket.State.CLOSED
	_gateway.now_ms += 60_000.0
	_client.poll()
	check_equal([_client.status, _gateway.sockets.size()], [ZonedClient.Status.RESUMING, 3])
	_gateway.accept()
	check_equal(_gateway.socket.heard("hello").size(), 1)


func test_a_long_load_right_after_joining_does_not_fail_the_login() -> void:
	_client.join()
	_gateway.socket.state = ZonedSocket.State.CLOSED
	_gateway.now_ms += 15_000.0
	_client.poll()
	check_equal([_client.status, _gateway.sockets.size()], [ZonedClient.Status.CONNECTING, 2])


func test_it_plays_on_in_a_paused_tree() -> void:
	_gateway.join()
	get_tree().paused = true
	_gateway.now_ms += 250.0
	_gateway.socket.incoming.append(Frames.next().bytes)
	await until(func() -> bool: return _gateway.socket.heard("ack")[-1].tick == 101, "an ack")


func test_leaving_and_joining_inside_a_signal_keeps_the_order() -> void:
	_gateway.join()
	_client.object_bound.connect(func(it: ZonedObject) -> void: _note("+" + it.placement))
	_client.object_unbound.connect(func(it: ZonedObject) -> void: _note("-" + it.placement))
	_client.ended.connect(func(error: ZonedError) -> void: _note(error.reason))
	var start_over := func(_object: ZonedObject) -> void:
		_client.poll()
		_client.leave()
		_client.join()
	_client.object_bound.connect(start_over, CONNECT_ONE_SHOT)
	_gateway.socket.incoming.append(Frames.next().object(1, "a", NEAR).object(2, "b", NEAR).bytes)
	_gateway.deliver(Frames.next().object(3, "c", NEAR).bytes)
	check_equal(_log, ["+a", "+b", "left", "-a", "-b"])
	check_equal([_client.status, _client.objects], [ZonedClient.Status.CONNECTING, {}])


func test_freeing_the_client_answers_its_requests_and_frees_its_view() -> void:
	_gateway.join(Frames.reset().object(1, "mint", NEAR))
	var held: Array[WeakRef] = [weakref(_client.objects["mint"]), weakref(_client.avatar)]
	var ask := func() -> void: _note((await _client.interact("mint")).error.reason)
	ask.call()
	_client.event_received.connect(_client.queue_free.unbind(4))
	_gateway.say({"event": {"id": "bell"}})
	await until(func() -> bool: return not is_instance_valid(_client), "the client is freed")
	check_equal([_log, _gateway.socket.state], [["outcome_unknown"], ZonedSocket.State.CLOSED])
	check_equal([held[0].get_ref(), held[1].get_ref()], [null, null])


func test_documents_are_kept_between_runs_unless_damaged() -> void:
	var folder := DirAccess.create_temp("zoned")
	var path := folder.get_current_dir().path_join("documents.json")
	_client.documents_file = path
	_gateway.join()
	var second := FakeGateway.new(self)
	second.client.documents_file = path
	second.join(Frames.reset(), {})
	check_equal(second.socket.heard("hello")[0].knownDocuments, ["schema-1", "content-1"])
	check_equal(second.client.status, ZonedClient.Status.PLAYING)

	var cut_short := FileAccess.get_file_as_string(path).left(100)
	FileAccess.open(path, FileAccess.WRITE).store_string(cut_short)
	var third := FakeGateway.new(self)
	third.client.documents_file = path
	third.join()
	check_equal(third.socket.heard("hello")[0].knownDocuments, [])


func _note(what: Variant) -> void:
	_log.append(what)
