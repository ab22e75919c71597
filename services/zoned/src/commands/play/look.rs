//! What the player sees, as JSON.

use serde_json::{Map, Value, json};
use zoned_client::content::CONTAINER;
use zoned_client::{self as client, Client, Entity, Vec3};

use crate::commands::rounded;

pub(super) fn look(client: &Client) -> Value {
    let replica = client.replica().clone();
    let objects = replica.objects().map(|object| {
        let state = &object.state;
        let mut seen = json!({"state": state.id, "value": state.value, "revision": state.revision});
        // The map says where any other object is.
        if object.path.is_some() || object.definition == CONTAINER {
            seen["at"] = point(object.position(client.now_ms()));
        }
        (object.placement.clone(), seen)
    });
    let mut players: Vec<_> = replica.others().map(|player| &player.name).collect();
    players.sort();
    let positions =
        players.iter().filter_map(|&name| Some((name.clone(), point(client.position_of(name)?))));
    let items = replica.items().values();
    let items = items.map(|it| json!({"id": it.id, "kind": it.kind, "data": it.data}));
    let mut seen = json!({
        "ok": true,
        "zone": replica.zone().name,
        "at": point(client.position()),
        "inventory": replica.inventory(),
        "items": Value::from_iter(items),
        "objects": objects.collect::<Map<_, _>>(),
        "players": players,
        "positions": positions.collect::<Map<_, _>>(),
    });

    let renamed = replica.others().filter(|it| it.display_name != it.name);
    for player in renamed {
        seen["display_names"][&player.name] = json!(player.display_name);
    }
    let mut entities = Vec::new();
    for (id, entity) in replica.entities() {
        let Some(fields) = game_fields(entity) else { continue };
        if id == replica.zone().avatar {
            seen["fields"] = fields;
        } else {
            let at = point(entity.segment().position(&replica.zone().space, replica.tick() as f64));
            let mut other = json!({"archetype": entity.archetype(), "at": at, "fields": fields});
            if let ("player", Some(name)) = (entity.archetype(), entity.field("name")) {
                other["player"] = field(name);
            }
            if let Some(object) = replica.object_of(id) {
                other["object"] = json!(object.placement);
            }
            entities.push(other);
        }
    }
    if !entities.is_empty() {
        seen["entities"] = entities.into();
    }
    seen
}

pub(super) fn point(point: Vec3) -> Value {
    json!(point.to_array().map(rounded))
}

/// Unless the game has declared none for it.
fn game_fields(entity: &Entity) -> Option<Value> {
    let fields = entity.game_fields().map(|(name, value)| {
        (name.to_owned(), entity.enum_name(name).map_or_else(|| field(value), Value::from))
    });
    Some(Map::from_iter(fields)).filter(|it| !it.is_empty()).map(Value::Object)
}

fn field(value: &client::Value) -> Value {
    match value {
        client::Value::Bool(it) => json!(it),
        client::Value::Integer(it) => json!(it),
        client::Value::Float(it) => json!(it),
        client::Value::Entity(it) => json!(it.map(|it| it.0)),
        client::Value::Text(it) => json!(it),
        client::Value::Bytes(it) => json!(it),
        client::Value::List(all) => all.iter().map(field).collect(),
        _ => Value::Null,
    }
}
