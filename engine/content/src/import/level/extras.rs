//! A node's `extras`, in the ways that exporters write them.

use gltf::json::Extras;
use serde_json::{Map, Value as Json};

use crate::import::property::{Properties, Property};

/// The tables in which exporters and their plug-ins nest what an author has typed.
const WRAPPERS: [&str; 8] = [
    "extras",
    "metadata",
    "meta",
    "userData",
    "properties",
    "customProperties",
    "fromFBX",
    "userProperties",
];

/// Keys that take a list, which an editor's field for text cannot hold.
const LISTS: [&str; 3] = ["world_states", "route", "arrive"];

pub(super) fn properties(extras: &Extras) -> Properties {
    let json = extras.as_ref().and_then(|it| serde_json::from_str(it.get()).ok());
    let mut properties = Properties::new();
    flatten(json.and_then(table).unwrap_or_default(), &mut properties);
    properties
}

/// An outer key wins over a nested one.
fn flatten(fields: Map<String, Json>, properties: &mut Properties) {
    let mut nested = Vec::new();
    for (key, value) in fields {
        let inner = WRAPPERS.contains(&&*key).then(|| table(value.clone())).flatten();
        match inner {
            Some(inner) if key == "userProperties" => nested.push(without_types(inner)),
            Some(inner) => nested.push(inner),
            // Blender describes its own fields under this key.
            None if key == "_RNA_UI" => {}
            None => {
                let value = if LISTS.contains(&&*key) { list(value) } else { value };
                properties.entry(key).or_insert_with(|| Property::from(value));
            }
        }
    }
    nested.into_iter().for_each(|it| flatten(it, properties));
}

/// A table, which may be written as text.
fn table(json: Json) -> Option<Map<String, Json>> {
    match json {
        Json::Object(fields) => Some(fields),
        Json::String(text) => serde_json::from_str(&text).ok(),
        _ => None,
    }
}

/// FBX2glTF writes each property as its type and its value.
fn without_types(fields: Map<String, Json>) -> Map<String, Json> {
    let bare = |it: Json| it.get("value").cloned().unwrap_or(it);
    fields.into_iter().map(|(key, it)| (key, bare(it))).collect()
}

/// Text that holds a list, as JSON or with commas between its items.
fn list(json: Json) -> Json {
    let Some(text) = json.as_str() else { return json };
    match serde_json::from_str::<Vec<Json>>(text) {
        Ok(items) => items.into(),
        Err(_) if text.contains(',') => text.split(',').map(str::trim).collect(),
        Err(_) => json,
    }
}
