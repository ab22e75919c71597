extends RefCounted
## Schemas and maps by hash, which may be kept in a file between runs.

const ZonedJsonReader := preload("../wire/json_reader.gd")

## As many as a hello may list.
const MAX_KNOWN := 64

## The most recently used come last.
var by_hash: Dictionary[String, String] = {}

var _path: String
var _has_news := false


## A file that is missing or damaged counts as empty, since the server sends what is not known.
func _init(path: String = "") -> void:
	_path = path
	if path.is_empty() or not FileAccess.file_exists(path):
		return
	var reader := ZonedJsonReader.new()
	var json: Variant = reader.parse(FileAccess.get_file_as_string(path))
	for entry: Dictionary in reader.read(json, [{"hash": "", "json": ""}], "documents"):
		by_hash[entry.hash] = entry.json
	if not reader.fault.is_empty():
		by_hash.clear()


func known() -> Array:
	return by_hash.keys().slice(-MAX_KNOWN)


func add(key: String, json: String) -> void:
	by_hash[key] = json
	_has_news = true


## Notes that a reset frame has named these and found them good.
func keep(keys: PackedStringArray) -> void:
	for key in keys:
		var json := by_hash[key]
		by_hash.erase(key)
		by_hash[key] = json
	if _has_news:
		_save()


## One of them may be what the client could not read, and must not come back in the next run.
func forget() -> void:
	by_hash.clear()
	_save()


func _save() -> void:
	_has_news = false
	if _path.is_empty():
		return
	var file := FileAccess.open(_path, FileAccess.WRITE)
	if file == null:
		var why := error_string(FileAccess.get_open_error())
		push_warning("zoned cannot keep documents in %s: %s" % [_path, why])
		return
	var entries := []
	for key: String in known():
		entries.append({"hash": key, "json": by_hash[key]})
	file.store_string(JSON.stringify(entries))
