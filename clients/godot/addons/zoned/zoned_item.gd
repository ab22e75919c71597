class_name ZonedItem
extends RefCounted
## One of the player's unique items. A change makes a new one.

const ZonedJsonReader := preload("wire/json_reader.gd")

## Names this item among all that have ever been made.
var id: String
## What it is, such as [code]sword[/code].
var kind: String
## The game's own data, as the JSON text that the server sent.
var json: String
## The game's own data, parsed. Whole numbers are ints.
var data: Variant:
	get:
		# A bag may hold thousands of items, so each is parsed only when it is asked for.
		if data == null and not json.is_empty():
			data = ZonedJsonReader.new().parse_exactly(json)
		return data
