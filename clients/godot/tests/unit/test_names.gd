extends "../support/test_case.gd"
## Where GDScript expects a type, a game's class or autoload hides a script's own type of that name.
## A game with a class called Session or State must still be able to compile the addon.

const OWN_TYPE := r"(?m)^(?:const|enum|class) ((?!Zoned)[A-Z][a-z]\w*)"
const USE_AS_TYPE := r"(?:: |-> | as | is (?:not )?|\w\[(?:\w+, )?)%s\b(?!\.[A-Z0-9_]+\b)"


func test_no_class_of_a_game_can_hide_a_type_of_the_addon() -> void:
	for path in _scripts("res://addons/zoned"):
		var source := FileAccess.get_file_as_string(path)
		var code := RegEx.create_from_string("#.*").sub(source, "", true)
		var exposed: Array[String] = []
		for declared in RegEx.create_from_string(OWN_TYPE).search_all(code):
			if RegEx.create_from_string(USE_AS_TYPE % declared.get_string(1)).search(code):
				exposed.append(declared.get_string(1))
		check_equal(exposed, [], "A type in %s should start with Zoned." % path)


func _scripts(folder: String) -> Array[String]:
	var paths: Array[String] = []
	for file in DirAccess.get_files_at(folder):
		if file.ends_with(".gd"):
			paths.append(folder.path_join(file))
	for child in DirAccess.get_directories_at(folder):
		paths.append_array(_scripts(folder.path_join(child)))
	return paths
