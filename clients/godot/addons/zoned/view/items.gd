extends RefCounted
## The player's unique items. They belong to no zone, so a reset frame leaves them alone.

var by_id: Dictionary[String, ZonedItem] = {}
var is_complete := false

## Those that were held when all began to come again, and have not come since.
var _stale: Dictionary[String, ZonedItem] = {}


## Applies an Items message, and adds what it did to the two lists.
func apply(message: Dictionary, changed: Array[ZonedItem], removed: Array[ZonedItem]) -> void:
	if message.isFirst:
		_stale = by_id.duplicate()
		is_complete = false
	for sent: Dictionary in message.changed:
		var item := ZonedItem.new()
		item.id = sent.id
		item.kind = sent.kind
		item.json = sent.data
		by_id[item.id] = item
		_stale.erase(item.id)
		changed.append(item)
	var gone: Array = message.removed
	if message.isLast:
		gone = gone + _stale.keys()
		_stale.clear()
		is_complete = true
	for id: String in gone:
		if id in by_id:
			removed.append(by_id[id])
			by_id.erase(id)
