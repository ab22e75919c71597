use std::collections::BTreeSet;

use zoned_ids::Name;
use zoned_objects::{Condition, Definition, Kind};

use super::Placements;
use crate::catalog::{condition, unknown_state};
use crate::reader::Value;
use crate::unknown;

/// Makes an object's event apply a verb to another object of the same map.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The event.
    pub on: Name,
    /// The placement that must raise it. Without one, any.
    pub from: Option<Name>,
    /// All must hold. An object test without an id is of the target.
    pub conditions: Vec<Condition>,
    /// The placement that is driven.
    pub target: Name,
    /// Without one, the target's own.
    pub verb: Option<Name>,
}

impl Link {
    pub(super) fn read(value: &Value<'_>, placements: &Placements<'_>) -> Option<Self> {
        let table = value.table()?;
        let from = table.read("from", |it| placements.find(it));
        let target = table.require("target", |it| placements.find(it));
        let driven = target.as_ref().and_then(|(_, definition)| *definition);

        let sources =
            from.as_ref().map_or_else(|| placements.definitions(), |(_, it)| it.map(|it| vec![it]));
        let on =
            table.require("on", |it| one_of(it, "event", sources.and_then(|it| events_of(&it))));
        let verbs = driven
            .filter(|it| !is_custom(it))
            .map(|it| it.transitions.iter().map(|it| &*it.verb).collect());
        let verb = table.read("verb", |it| one_of(it, "verb", verbs.clone()));
        if let Some((driven, verbs)) = driven.zip(verbs)
            && table.optional("verb").is_none()
            && !verbs.contains(&*driven.verb)
        {
            value.error::<()>(format!(
                "the link needs a \"verb\": its target takes no {:?}",
                driven.verb
            ));
        }

        let conditions = condition::read(&table);
        placements.check(&conditions, value);
        let own_tests =
            conditions.iter().flat_map(Condition::object_tests).filter(|test| test.id.is_none());
        for fault in own_tests.filter_map(|test| unknown_state(driven?, test.state.as_ref()?)) {
            value.error::<()>(format!("a condition tests the target for the {fault}"));
        }
        Some(Self { on: on?, from: from.map(|(id, _)| id), conditions, target: target?.0, verb })
    }
}

/// A name, which must be among `known` if that is known.
fn one_of(value: &Value<'_>, kind: &str, known: Option<BTreeSet<&str>>) -> Option<Name> {
    match (value.name()?, known) {
        (name, Some(known)) if !known.contains(&*name) => value.error(unknown(kind, &name, known)),
        (name, _) => Some(name),
    }
}

/// A custom rule can raise any event.
fn events_of<'a>(definitions: &[&'a Definition]) -> Option<BTreeSet<&'a str>> {
    let events = definitions.iter().flat_map(|it| it.effects()).flat_map(|it| &it.event_ids);
    (!definitions.iter().any(|it| is_custom(it))).then(|| events.map(|id| &**id).collect())
}

fn is_custom(definition: &Definition) -> bool {
    matches!(definition.kind, Kind::Custom(_))
}
