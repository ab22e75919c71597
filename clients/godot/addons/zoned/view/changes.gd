extends RefCounted
## What a frame, a patch or a respawn did to the view, for the game to be told.

var is_frame := false
## The zone, if the view has started afresh.
var zone: ZonedZone
var left: Array[ZonedEntity] = []
var entered: Array[ZonedEntity] = []
## The names of the fields that have come, for each object or watched entity that was in view.
var updated: Dictionary[ZonedEntity, Array] = {}
var unbound: Array[ZonedObject] = []
var bound: Array[ZonedObject] = []
var changed: Array[ZonedObject] = []
var has_new_inventory := false
var is_corrected := false
var corrected_position: Vector3
var correction_tag: String
