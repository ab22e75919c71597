class_name ZonedObject
extends RefCounted
## A chest, a door or another object of the map, as it should be shown to this player.
##
## The client keeps it up to date for as long as it is bound. Treat all of it as read-only.

## Its state, value, revision or one of its times has changed.
@warning_ignore("unused_signal")
signal changed
## It has left the view or is no longer present. If it comes back, it is another [ZonedObject].
@warning_ignore("unused_signal")
signal unbound

## Its entity, which has its position and any fields of the game's.
var entity: ZonedEntity
## Its id in the map, which [method ZonedClient.interact] takes.
var placement: String
## The id of its definition in the catalog.
var definition: String
## The public properties that the map gives this placement.
var properties := {}
## Whether the content has its definition. If not, it has no look and takes no verbs.
var is_resolved := false
## What to call it.
var label := ""
## Its definition's kind, such as [code]chest[/code].
var kind := ""
## How near a player must be to use it. It is infinite if any distance will do.
var reach := INF
## The ground that it covers where the map has put it, with its layer and heights.
var footprint: ZonedShape

## The id of its state, such as [code]open[/code].
var state: String
## The state before the latest change.
var previous_state: String
## Its count, durability or other number.
var value: int
## Rises with each stored change.
var revision: int
## When its clock was started, on the server's clock, or 0.
var stamp_ms: int
## When it respawns, on the server's clock, or 0.
var respawn_at_ms: int

## The name of the look that its state asks for.
var visual_variant := ""
## What to offer the player, such as "Open".
var prompt := ""
## The verbs that its state takes.
var verbs := PackedStringArray()
## Whether it stops bodies.
var is_solid := false
## Whether its state takes verbs.
var is_interactable := false


## How far [param point] is from its footprint, to compare with [member reach].
func distance_to(point: Vector3) -> float:
	var offset := point - entity.position
	var across := footprint.distance_to(footprint.center + Vector2(offset.x, offset.z))
	return Vector2(maxf(across, 0.0), offset.y).length()
