extends SceneTree
## Compiles every script of the project, with each warning that is on as an error.

const WARNINGS := "debug/gdscript/warnings/"
const WARN := 1
const ERROR := 2


func _initialize() -> void:
	for property in ProjectSettings.get_property_list():
		var setting: String = property.name
		if setting.begins_with(WARNINGS) and is_same(ProjectSettings.get_setting(setting), WARN):
			ProjectSettings.set_setting(setting, ERROR)
	# The compiler reads the settings again when it hears of the change.
	await ProjectSettings.settings_changed
	await process_frame
	print("Godot has checked %d scripts." % _check("res://"))
	quit()


func _check(folder: String) -> int:
	var count := 0
	for file in DirAccess.get_files_at(folder):
		if file.ends_with(".gd"):
			load(folder.path_join(file))
			count += 1
	for inner in DirAccess.get_directories_at(folder):
		count += _check(folder.path_join(inner))
	return count
