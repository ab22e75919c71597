//! What clients are told of a map. Nothing here reads a condition, a cost or a grant.

use zoned_contact::{Obstacle, Shape};
use zoned_content::{Map, World};
use zoned_objects::{Definition, Kind};
use zoned_wire::content::{self, Content};

use crate::level::Object;

pub(crate) fn content(world: &World, map: &Map, objects: &[Object]) -> Content {
    let mut content = Content::default();
    content.map = map.id.to_string();
    content.world_states =
        world.settings.vocabulary.world_states.iter().map(|it| it.to_string()).collect();
    content.walls = map.walls.iter().map(wall).collect();
    for portal in &map.portals {
        let mut told = content::Portal::default();
        (told.id, told.shape) = (portal.id.to_string(), shape(&portal.footprint));
        content.portals.push(told);
    }
    for Object { definition: it, .. } in objects {
        content.definitions.entry(it.id.to_string()).or_insert_with(|| definition(it));
    }
    content
}

fn wall(Obstacle { shapes, presence }: &Obstacle) -> content::Wall {
    let mut wall = content::Wall::default();
    (wall.layer, wall.world_states) = (presence.layer.index() as u8, presence.world_states);
    wall.heights =
        [presence.heights.bottom(), presence.heights.top()].map(|it| it.is_finite().then_some(it));
    wall.shapes = shapes.iter().map(shape).collect();
    wall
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
    (told.label, told.kind) = (definition.label.clone(), definition.family.clone());
    told.reach = definition.reach;
    told.initial_state = definition.states[definition.initial_state].id.to_string();
    told.initial_value = definition.initial_value;
    for (index, state) in definition.states.iter().enumerate() {
        let look = told.states.entry(state.id.to_string()).or_default();
        (look.visual_variant, look.prompt) = (state.visual_variant.clone(), state.prompt.clone());
        (look.solid, look.interactable, look.present) =
            (state.is_solid(), state.interactable, state.present);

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
