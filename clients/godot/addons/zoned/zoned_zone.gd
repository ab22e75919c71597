class_name ZonedZone
extends RefCounted
## The zone that the player is in, and its map.

## The zone's name, such as [code]town[/code] or [code]crypt:17[/code].
var name: String
## The name of its map, which all instances of a template share.
var map: String
## Whether the map is a 3D level. Its triangles are not sent, so the avatar is not predicted.
var has_terrain: bool
## The low corner of its bounds. Those on X and Z are solid.
var min_corner: Vector3
## The high corner of its bounds.
var max_corner: Vector3
## The length of a tick.
var tick_ms: int
## The names of the bits in a mask of world states.
var world_states: PackedStringArray
## What stops bodies, apart from objects and the bounds.
var walls: Array[ZonedShape] = []
## The portals, by id.
var portals: Dictionary[String, ZonedShape] = {}
