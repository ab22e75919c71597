//! What clients are told of a map. Nothing here reads a condition, a cost or a grant.

use std::collections::BTreeMap;
use std::sync::Arc;

use zoned_contact::{Obstacle, Presence, Shape};
use zoned_ids::Name;
use zoned_objects::{Definition, Kind};
use zoned_wire::Document;
use zoned_wire::content::{self, Content};

use crate::catalog::Catalog;
use crate::{Map, Settings, World, reader};

/// A generated gRPC client takes messages of up to 4 MiB, and a document is one message. The rest
/// is left for its hash and framing.
const MAX_DOCUMENT_BYTES: usize = 4 * 1024 * 1024 - 64;

type Definitions = BTreeMap<Name, Arc<Definition>>;

impl World {
    /// What clients are told of `map`.
    pub fn document_of(&self, map: &Map) -> Document {
        Document::from(&content(map, &self.settings, &self.definitions))
    }
}

/// Reports a map that a client could not receive.
pub(crate) fn check_size(
    map: &Map,
    settings: &Settings,
    catalog: Option<&Catalog>,
    file: &reader::Document,
) {
    let none = Definitions::new();
    let definitions = catalog.map_or(&none, |it| &it.definitions);
    let bytes = Document::from(&content(map, settings, definitions)).json.len();
    if let Some(root) = file.root().filter(|_| bytes > MAX_DOCUMENT_BYTES) {
        root.error::<()>(format!(
            "zone {:?} takes {bytes} bytes to describe to a client, and the limit is \
             {MAX_DOCUMENT_BYTES}, since a gRPC client takes 4 MiB in one message by default; \
             use fewer or simpler walls, or split the map",
            map.id
        ));
    }
}

fn content(map: &Map, settings: &Settings, definitions: &Definitions) -> Content {
    let mut content = Content::default();
    content.map = map.id.to_string();
    content.has_terrain = map.terrain.is_some();
    content.world_states =
        settings.vocabulary.world_states.iter().map(|it| it.to_string()).collect();
    content.walls = map.walls.iter().map(wall).collect();
    for portal in &map.portals {
        let mut told = content::Portal::default();
        told.id = portal.id.to_string();
        told.shape = shape(&portal.footprint);
        told.world_states = portal.presence.world_states;
        told.heights = heights(&portal.presence);
        content.portals.push(told);
    }
    let has_objects = settings.objects.enabled && (settings.objects.in_instances || !map.template);
    let placements = map.objects.iter().filter(|_| has_objects);
    for it in placements.filter_map(|it| definitions.get(&it.definition)) {
        content.definitions.entry(it.id.to_string()).or_insert_with(|| definition(it));
    }
    content.definitions.insert(content::CONTAINER.into(), container(settings));
    content
}

/// That of every drop and container.
fn container(settings: &Settings) -> content::Definition {
    let mut told = content::Definition::default();
    told.label = "Loot".into();
    told.kind = "loot".into();
    told.reach = settings.objects.reach_check.then_some(settings.objects.reach);
    told.initial_state = "full".into();
    told.states.entry("empty".into()).or_default().present = true;
    let full = told.states.entry("full".into()).or_default();
    full.present = true;
    full.interactable = true;
    full.prompt = "Pick up".into();
    full.verbs = vec!["use".into()];
    told
}

fn wall(Obstacle { shapes, presence }: &Obstacle) -> content::Wall {
    let mut wall = content::Wall::default();
    wall.layer = presence.layer.index() as u8;
    wall.world_states = presence.world_states;
    wall.heights = heights(presence);
    wall.shapes = shapes.iter().map(shape).collect();
    wall
}

fn heights(presence: &Presence) -> [Option<f32>; 2] {
    [presence.heights.bottom(), presence.heights.top()].map(|it| it.is_finite().then_some(it))
}

fn shape(shape: &Shape) -> content::Shape {
    match *shape {
        Shape::Box(rect) => content::Shape::Box { min: rect.min.into(), max: rect.max.into() },
        Shape::Circle { centre, radius } => {
            content::Shape::Circle { centre: centre.into(), radius }
        }
        Shape::RotatedBox { centre, half, axis } => content::Shape::RotatedBox {
            centre: centre.into(),
            half: half.into(),
            axis: axis.into(),
        },
        Shape::Triangle(corners) => content::Shape::Triangle { corners: corners.map(Into::into) },
    }
}

fn definition(definition: &Definition) -> content::Definition {
    let mut told = content::Definition::default();
    told.label = definition.label.clone();
    told.kind = definition.family.clone();
    told.reach = definition.reach;
    told.initial_state = definition.states[definition.initial_state].id.to_string();
    told.initial_value = definition.initial_value;
    for (index, state) in definition.states.iter().enumerate() {
        let look = told.states.entry(state.id.to_string()).or_default();
        look.visual_variant = state.visual_variant.clone();
        look.prompt = state.prompt.clone();
        look.solid = state.is_solid();
        look.interactable = state.interactable;
        look.present = state.present;

        let authored =
            definition.transitions.iter().filter(|it| it.from == index).map(|it| &it.verb);
        let custom = matches!(definition.kind, Kind::Custom(_)).then_some(&definition.verb);
        for verb in authored.chain(custom).filter(|_| state.interactable && state.present) {
            if !look.verbs.iter().any(|known| **known == **verb) {
                look.verbs.push(verb.to_string());
            }
        }
    }
    told
}
