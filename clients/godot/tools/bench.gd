extends SceneTree
## Times whole engine frames while 200 entities move, each shown by a mesh. It needs --fixed-fps, so
## that Godot does not sleep between frames. Time is virtual: 60 frames and 20 ticks to a second.

const FakeGateway := preload("res://tests/support/fake_gateway.gd")
const Frames := preload("res://tests/support/frames.gd")

const ENTITIES := 200
const TICKS := 1200
const FRAMES_PER_TICK := 3
const TICK_MS := 50.0
const TARGET_MS := 2.0


func _initialize() -> void:
	await process_frame
	var means_ms: Array[float] = [
		await _measure("each turns once a second", 20),
		await _measure("each turns in every tick", 1),
	]
	quit(int(means_ms.max() >= TARGET_MS))


func _measure(title: String, ticks_between_turns: int) -> float:
	var gateway := FakeGateway.new(root)
	var reset := Frames.reset()
	for id in range(1, ENTITIES + 1):
		reset.entity(id, _place(id, 0))
	gateway.join(reset)
	gateway.add_child(_make_spawner(gateway.client))

	var frames := range(1, TICKS + 1).map(_write_frame.bind(ticks_between_turns))

	var started_ms := _read_cpu_ms()
	var decoding_ms: Array[float] = []
	for tick in TICKS:
		gateway.socket.incoming.append(frames[tick])
		for frame in FRAMES_PER_TICK:
			gateway.now_ms = (tick + 1 + frame / float(FRAMES_PER_TICK)) * TICK_MS
			var frame_start := Time.get_ticks_usec()
			gateway.client.walk(Vector2.from_angle(tick / 10.0))
			await process_frame
			if frame == 0:
				decoding_ms.append((Time.get_ticks_usec() - frame_start) / 1000.0)
	var mean_ms := (_read_cpu_ms() - started_ms) / (TICKS * FRAMES_PER_TICK)
	assert(gateway.client.status == ZonedClient.Status.PLAYING)
	gateway.queue_free()
	await process_frame

	decoding_ms.sort()
	var figures := [title, mean_ms, decoding_ms[TICKS >> 1]]
	print("%s: %.2f ms of CPU a frame. The median frame with a tick lasts %.2f ms." % figures)
	return mean_ms


## Linux's count of the main thread's time on a core, which leaves out other programs' turns.
func _read_cpu_ms() -> float:
	var line := FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ).get_line()
	return line.get_slice(" ", 0).to_int() / 1e6


func _make_spawner(client: ZonedClient) -> ZonedSpawner3D:
	var mesh := MeshInstance3D.new()
	mesh.mesh = CapsuleMesh.new()
	var spawner := ZonedSpawner3D.new()
	spawner.client = client
	spawner.scenes = ZonedScenes.new()
	spawner.scenes.default_entity = PackedScene.new()
	spawner.scenes.default_entity.pack(mesh)
	mesh.free()
	return spawner


## A turn is a new segment and a new yaw. The avatar's steers are confirmed two ticks late.
func _write_frame(tick: int, ticks_between_turns: int) -> PackedByteArray:
	var frame := Frames.next().raw([4, Frames.AVATAR, 1]).varint(maxi(tick - 2, 0)).raw([0, 0])
	for id in range(1, ENTITIES + 1):
		if (tick + id) % ticks_between_turns == 0:
			var velocity := (_place(id, tick + 1) - _place(id, tick)) * 1000.0 / TICK_MS
			frame.turn(id, _place(id, tick), velocity).face(id, atan2(velocity.x, velocity.y))
	return frame.bytes


## Each entity walks in a circle of its own.
func _place(id: int, tick: int) -> Vector2:
	return Vector2(32.0, 32.0) + Vector2.from_angle(id + tick / 150.0) * (10.0 + id / 10.0)
