use glam::Vec3;
use zoned_contact::{Presence, Rect, Shape};
use zoned_objects::{Condition, Name};

use super::{Placements, References, warn_if_outside};
use crate::condition;
use crate::geometry::{extent, footprint, point};
use crate::reader::{Ids, Value};

/// A way to another zone.
#[derive(Clone, Debug, PartialEq)]
pub struct Portal {
    /// Unique among the map's portals.
    pub id: Name,
    /// The ground that it covers.
    pub footprint: Shape,
    /// Its world states and heights. It is on no layer.
    pub presence: Presence,
    /// A zone's name, or the prefix of an instance's.
    pub to: Name,
    /// Where a player arrives, if not at the destination's spawn.
    pub arrive: Option<Vec3>,
    /// All must hold for a player to pass.
    pub conditions: Vec<Condition>,
}

impl Portal {
    pub(super) fn read<'a>(
        value: &Value<'a>,
        ids: &mut Ids,
        placements: &Placements<'_>,
        bounds: Option<Rect>,
        references: &mut References<'a>,
    ) -> Option<(Self, Value<'a>)> {
        let mut table = value.table()?;
        let id = table.identify("portal", ids);
        let to = table.require("to", |it| Some((it.clone(), it.name()?)));
        let arrival = table.read("arrive", |it| Some((it.clone(), point(it)?)));
        let footprint = footprint(&table);
        let presence = extent(&table, footprint.as_ref().map_or(0.0, |(at, _)| at.y));
        let conditions = condition::read(&table);
        placements.check(&conditions, table.whole());
        if conditions.iter().flat_map(Condition::object_tests).any(|test| test.id.is_none()) {
            table.whole().error::<()>("a portal's \"object\" condition needs an \"id\"");
        }

        let (destination, to) = to?;
        let arrive = arrival.as_ref().map(|(_, at)| *at);
        references.portals.push((destination, arrival));
        let (_, footprint) = footprint?;
        warn_if_outside(table.whole(), footprint.bounds(), bounds);
        Some((Self { id: id?, footprint, presence, to, arrive, conditions }, table.whole().clone()))
    }
}
