class_name ZonedScenes
extends Resource
## Says which scene a spawner shows for each entity and object. What has none is not shown.
##
## If a scene's root has a property [code]entity[/code] or [code]object[/code], it is set to the
## [ZonedEntity] or [ZonedObject] before the scene enters the tree.

## The player's own entity. Without it, the avatar looks like any other player.
@export var avatar: PackedScene
## Scenes by the kind that an entity was spawned as, or by its archetype, such as "player".
@export var entities: Dictionary[String, PackedScene] = {}
## The scene for any other entity.
@export var default_entity: PackedScene
## Scenes by an object's definition, such as "chest.cache", or by its kind, such as "chest".
@export var objects: Dictionary[String, PackedScene] = {}
## The scene for any other object.
@export var default_object: PackedScene


## Returns the scene for an entity that is not an object, or null.
func for_entity(entity: ZonedEntity) -> PackedScene:
	if entity.is_avatar and avatar:
		return avatar
	return entities.get(entity.kind, entities.get(entity.archetype, default_entity))


## Returns the scene for an object, or null.
func for_object(object: ZonedObject) -> PackedScene:
	return objects.get(object.definition, objects.get(object.kind, default_object))
