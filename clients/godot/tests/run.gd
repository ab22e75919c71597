extends SceneTree
## Runs each method test_* of each script tests/*/test_*.gd. An argument picks tests by name.

const TestCase := preload("support/test_case.gd")

const FOLDERS: PackedStringArray = ["res://tests/unit", "res://tests/live"]
const TIMEOUT_MS := 60_000

var _count := 0
var _failed := 0


func _initialize() -> void:
	await process_frame
	var wanted := "".join(OS.get_cmdline_user_args())
	for folder in FOLDERS:
		for file in DirAccess.get_files_at(folder):
			if file.begins_with("test_") and file.ends_with(".gd"):
				await _run_script(load(folder.path_join(file)), wanted)
	print("%d tests, %d failed" % [_count, _failed])
	quit(int(_count == 0 or _failed > 0))


func _run_script(script: GDScript, wanted: String) -> void:
	if script == null or not script.can_instantiate():
		_failed += 1
		return
	for method in script.get_script_method_list():
		var name: String = method.name
		var title := "%s: %s" % [script.resource_path.trim_prefix("res://tests/"), name]
		if name.begins_with("test_") and (wanted.is_empty() or title.contains(wanted)):
			await _run_test(script.new(), name, title)


func _run_test(test: TestCase, method: String, title: String) -> void:
	var started_ms := Time.get_ticks_msec()
	root.add_child(test)
	test.run(method)
	while not test.is_finished and Time.get_ticks_msec() < started_ms + TIMEOUT_MS:
		await process_frame
	test.check(test.checks > 0, "the test checks something")
	test.check(test.is_finished, "the test finishes")
	_count += 1
	_failed += int(test.has_failed)
	var elapsed_ms := Time.get_ticks_msec() - started_ms
	print("%s %s (%d ms)" % ["FAIL" if test.has_failed else "ok  ", title, elapsed_ms])
	paused = false
	test.free()
	await process_frame
